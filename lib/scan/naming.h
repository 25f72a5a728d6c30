#pragma once

#include <gnuradio/kernelsense/scanning.h>
#include <gnuradio/kernelsense/sensing.h>

#include <deque>

namespace gr::kernelsense {

//! Names transmissions, by what sensors with the templates said at that time and frequency.
class transmission_namer
{
public:
    transmission_namer(const scan_settings& settings,
                       const std::vector<signal_template>& templates, bool iq);

    void mark(const radio_mark& m);
    void push(sample_view samples);
    //! `centre` is the transmission's frequency from the centre of the stream.
    std::string name_of(const transmission& t, double centre) const;
    void forget_before(std::uint64_t sample);

private:
    //! A window that was `present`.
    struct sighting {
        std::uint64_t start;
        std::uint64_t end;
        std::string name;
        double centre; //!< Hz from the centre of the stream
        double width;
        double power; //!< its SNR, as a ratio
    };
    //! Templates whose bands overlap share a sensor, which tells them apart.
    struct group {
        stream_sensor sensor;
        std::deque<sighting> sightings;
    };

    static void note(group& own, const std::vector<decision>& decisions);

    std::vector<group> d_groups;
};

} // namespace gr::kernelsense
