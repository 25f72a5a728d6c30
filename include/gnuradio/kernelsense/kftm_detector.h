#pragma once

#include <gnuradio/kernelsense/sensing.h>
#include <gnuradio/kernelsense/typed_block.h>
#include <gnuradio/sync_block.h>

namespace gr::kernelsense {

/*!
 * \brief Judges each window of a stream, or of frames, against templates of any method.
 *
 * Messages in: "template" (a learner's PDU, or a path) and "calibrate" (anything: the band is
 * quiet now). Messages out: "decisions", and "status" once in each second of stream. Two
 * optional outputs hold the latest statistic and threshold, for plotting.
 *
 * Setters may be called while it runs. set_pfa() takes effect at once. The others calibrate in
 * the caller's thread, and one that throws changes nothing. A template that comes as a message
 * is calibrated on a thread of its own. A calibration that is refused says why on "status".
 */
class kftm_detector : virtual public gr::sync_block
{
public:
    using sptr = std::shared_ptr<kftm_detector>;
    //! With no template, windows are `invalid` until one arrives.
    static sptr make(bool iq, std::vector<signal_template> templates, noise_source noise,
                     const sensing_settings& settings, std::size_t vlen = 1);

    virtual void set_templates(std::vector<signal_template> templates) = 0;
    virtual void set_noise(noise_source noise) = 0;
    virtual void set_pfa(double pfa) = 0;
    virtual void set_window(std::size_t window) = 0;
    virtual void set_max_offset(std::optional<double> max_offset) = 0;
    virtual void set_sample_rate(double sample_rate) = 0;
    virtual void calibrate() = 0;

    virtual sensing_settings settings() const = 0;
    virtual sensing_counters counters() const = 0;
};

using kftm_detector_c = typed_block<kftm_detector, true>;
using kftm_detector_f = typed_block<kftm_detector, false>;
//! The detector frames a raw stream itself, so the ready-wired sensor needs no other block.
using sensor_c = kftm_detector_c;
using sensor_f = kftm_detector_f;

} // namespace gr::kernelsense
