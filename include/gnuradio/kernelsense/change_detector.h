#pragma once

#include <gnuradio/kernelsense/change_detection.h>
#include <gnuradio/kernelsense/sensing.h>
#include <gnuradio/sync_block.h>

namespace gr::kernelsense {

/*!
 * \brief Watches float vectors for changes.
 *
 * Each goes out on "changes", and as a `change` tag on the optional copy of the input, at the
 * vector that revealed it. Behind a framer or spectral_features, places count raw samples.
 */
class change_detector : virtual public gr::sync_block
{
public:
    using sptr = std::shared_ptr<change_detector>;
    static constexpr double default_sample_rate = 1; //!< so that times count vectors

    //! `sample_rate`, of the raw stream, dates the events if no rx_rate tag does.
    static sptr make(std::size_t vlen, const change_settings& settings,
                     rows_view<double> reference = {}, double sample_rate = default_sample_rate,
                     double settle = default_settle);

    virtual void set_run_length(double run_length) = 0;
    virtual sensing_counters counters() const = 0;
};

} // namespace gr::kernelsense
