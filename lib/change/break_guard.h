#pragma once

#include <gnuradio/kernelsense/radio_timeline.h>

namespace gr::kernelsense {

//! Tells a change detector what a radio's marks mean for it: none of them is a change.
class break_guard
{
public:
    enum class verdict { keep, skip, restart };

    break_guard(double sample_rate, std::optional<double> frequency, double settle)
        : timeline(sample_rate, frequency, settle), d_rate(sample_rate), d_settle(settle)
    {
    }

    void mark(const radio_mark& m)
    {
        timeline.mark(m);
        d_marked_until = m.index + 1;
    }

    //! For samples [start, end), in order. `restart` means that they are the first good ones
    //! at another tuning or rate.
    verdict check(std::uint64_t start, std::uint64_t end)
    {
        if (d_calm && start >= d_marked_until) {
            return verdict::keep;
        }
        const double rate = timeline.rate_at(start);
        timeline.expect(rate, d_settle);
        d_calm = timeline.fault(start, end).empty();
        if (!d_calm) {
            return verdict::skip;
        }
        const auto frequency = timeline.frequency_at(end - 1);
        const bool moved =
            !same_rate(rate, d_rate) || (d_frequency && frequency != d_frequency);
        d_rate = rate;
        d_frequency = frequency;
        return moved ? verdict::restart : verdict::keep;
    }

    double rate() const { return d_rate; }

    radio_timeline timeline;

private:
    double d_rate;
    double d_settle;
    std::optional<double> d_frequency;
    std::uint64_t d_marked_until = 0;
    bool d_calm = false;
};

} // namespace gr::kernelsense
