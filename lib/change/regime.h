#pragma once

#include "change/alarm_threshold.h"
#include "change/regime_kernel.h"
#include "change/window_sums.h"

namespace gr::kernelsense {

//! The vectors that a detector keeps in view: its longest window, and what that is compared
//! with.
inline index_t view_length(const change_settings& settings)
{
    return settings.window + std::max<std::size_t>(80, 4 * settings.window);
}

//! A kernel and thresholds that were learned on one stretch of a stream, watching what follows.
class regime
{
public:
    struct alarm {
        index_t row;     //!< of the vectors that were being watched
        index_t changed; //!< how many vectors up to that one seem to be new
        index_t window;
        double statistic;
        double threshold;
    };

    //! Learns from the sample, and leaves it in view.
    regime(const change_settings& settings, rows_view<double> sample);

    //! Stops at the first alarm. A regime `on_trial` may no longer fit the stream, so it is
    //! slower to fire and learns nothing.
    std::optional<alarm> watch(rows_view<double> vectors, bool may_fire, bool on_trial);
    //! Empties the view, and keeps what was learned.
    void clear_view();
    //! Whether these vectors vary as the learned ones did, so that the thresholds hold for
    //! them.
    bool fits(rows_view<double> vectors);
    //! A burst in the learning sample looks like memory, which later vectors then lack.
    bool learned_across_a_change(rows_view<double> later);
    //! Whether the spread has crept far from what the kernel was fitted to.
    bool has_drifted() const
    {
        return std::abs(std::log(d_recent_spread / d_spread)) > 0.5 && d_recent_spread > 0;
    }
    //! Counts the last alarm as a false one, so that the thresholds allow for more like it.
    void absorb_alarm();
    void set_run_length(double run_length);
    const window_sums& sums() const { return d_sums; }

private:
    struct scale {
        index_t window;
        alarm_threshold threshold;
        double value = 0;
        double value_at_alarm = 0;
    };
    struct character {
        double spread;
        double memory; //!< the correlation of neighbours
    };

    character character_of(rows_view<double> vectors);
    std::optional<alarm> step(rows_view<double> in_view, bool may_fire, bool on_trial);
    double value_of(index_t window, rows_view<double> in_view, bool on_trial);
    double fitted_statistic(rows_view<double> in_view, index_t window);
    index_t likeliest_split(index_t most) const;

    change_settings d_settings;
    regime_kernel d_kernel;
    window_sums d_sums;
    index_t d_step; //!< vectors between evaluations
    //! The first watches the step from each vector to the next. A bounded kernel cannot tell a
    //! huge step from a merely large one.
    std::vector<scale> d_scales;

    double d_spread = 0;
    double d_memory = 0;
    double d_recent_spread = 0;
    std::uint64_t d_seen = 0;
    matrix<double> d_embedded; //!< the vectors in view, then the batch being watched
    index_t d_held = 0;
    regime_kernel::columns d_packed; //!< the same vectors
    matrix<double> d_gram;           //!< of the batch with those
};

} // namespace gr::kernelsense
