#pragma once

#include <gnuradio/kernelsense/sensing.h>

#include <functional>

namespace gr::kernelsense {

struct channel {
    std::string name;
    double frequency = 0; //!< Hz, its middle
    double width = 0;     //!< Hz
    //! Spectral ones. Unless they are frequency-agile, they are sought only where the channel's
    //! lower edge is in view.
    std::vector<signal_template> templates;
};

//! One stop of the radio, and the part of a channel that is judged there.
struct tuning {
    std::size_t channel;
    double frequency;
    double low; //!< Hz from `frequency`
    double high;
};

/*!
 * \brief The stops that cover each channel, in order.
 *
 * The first puts the radio's DC on the channel's lower edge, beside its pilot or its skirt.
 * A radio too narrow to see the rest from there makes more stops, because a channel is only
 * `absent` when all of it has been seen.
 */
std::vector<tuning> plan_tunings(const std::vector<channel>& channels, double sample_rate);

struct sweep_settings {
    double sample_rate = 0;
    std::size_t window = 0;   //!< 0 means 8 ms
    std::size_t windows = 10; //!< at each stop
    std::size_t sweeps = 0;   //!< 0 means no end
    double pfa = default_pfa; //!< for one window of a whole channel
    //! Twice a sensor's: a sweep retunes all the time, and must not hear the last channel.
    double settle = 2 * default_settle;
    bool tagged = true;  //!< the radio confirms a retune with an rx_freq tag, as UHD does
    double patience = 1; //!< seconds of stream to wait for that
    std::uint64_t seed = sensing_settings().seed;

    std::size_t window_size() const;
    //! Throws std::invalid_argument, naming the setting, if one is out of range.
    void validate() const;
};

//! Judges the channels of a band plan from the windows of each stop.
class band_judge
{
public:
    //! Gives the noise of a stop, by its number, or nothing if none was recorded there.
    using noise_lookup = std::function<std::optional<noise_source>(std::size_t)>;

    band_judge(const std::vector<channel>& channels, const sweep_settings& settings,
               const noise_lookup& noise);

    decision judge(std::size_t stop, sample_view window);
    //! One decision for a channel, from one at each of its stops.
    static decision combine(const std::vector<decision>& stops);
    //! As sensor_setup's, but against the noise in the channel's whole width.
    double sensitivity_db(std::size_t channel, bool faded) const;

private:
    std::vector<tuning> d_tunings;
    std::vector<double> d_widths;
    std::vector<std::optional<sensor_setup>> d_sensors;
    std::vector<reason> d_refusals;
};

} // namespace gr::kernelsense
