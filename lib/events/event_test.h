#pragma once

#include <gnuradio/kernelsense/decision.h>

namespace gr::kernelsense {

/*!
 * \brief Tells from one channel's decisions when its transmitter comes on and goes off.
 *
 * It is Page's sequential test on the windows' p-values. One overwhelming window is enough, and
 * faint ones add up. Only `absent` windows turn it off.
 */
class event_test
{
public:
    //! With `confirm`, it counts so many windows in a row instead, each way.
    explicit event_test(double false_alarms_per_hour, std::optional<int> confirm = {});

    //! An event is the decision of its first window, but with the place of the edge itself, and
    //! with what the best window so far said of the signal.
    std::optional<decision> take(const decision& d);
    bool is_on() const { return d_is_on; }

private:
    double threshold(const decision& d) const;
    std::optional<decision> while_off(const decision& d);
    std::optional<decision> while_on(const decision& d);
    void note_present(const decision& d);
    decision event_at(decision window, std::uint64_t start) const;

    double d_false_alarms_per_hour;
    std::optional<int> d_confirm;
    bool d_is_on = false;
    double d_evidence = 0;           //!< for the other state
    std::optional<decision> d_first; //!< the first window that plainly had it
    std::uint64_t d_edge = 0;        //!< the sample at which that began
    decision d_previous;
    std::optional<decision> d_best;
};

} // namespace gr::kernelsense
