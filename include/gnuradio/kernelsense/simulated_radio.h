#pragma once

#include <gnuradio/kernelsense/radio_scene.h>
#include <gnuradio/sync_block.h>

namespace gr::kernelsense {

/*!
 * \brief Stands in for the UHD source, as fast as it is read.
 *
 * Its "command" port takes `freq`, `rate`, `gain` and `tag`. As with UHD, tags are sent at
 * the start, after an overflow, and when a command has `tag` or `rate`.
 */
class simulated_radio : virtual public gr::sync_block
{
public:
    using sptr = std::shared_ptr<simulated_radio>;
    static sptr make(const radio_scene& scene, double sample_rate, double center_frequency);

    virtual void set_center_freq(double frequency) = 0;
    virtual void set_samp_rate(double sample_rate) = 0;
    virtual void set_gain(double gain_db) = 0;
    virtual void set_antenna_connected(bool connected) = 0;
};

} // namespace gr::kernelsense
