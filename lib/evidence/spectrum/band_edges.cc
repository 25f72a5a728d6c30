#include "evidence/spectrum/band_edges.h"

namespace gr::kernelsense {

namespace {

//! What is seen at the lower edge of a template. The upper one is looked at in reverse.
class lower_band_edge
{
public:
    lower_band_edge(const spectral_plan& plan, floats cells, const floats& shape, double base)
        : d_plan(plan), d_cells(std::move(cells)), d_base(base)
    {
        const auto first_over = [&](const auto& values, float level) {
            return std::ranges::find_if(values, [&](float v) { return v >= level; }) -
                   values.begin();
        };
        d_foot = first_over(shape, 0.02F);
        d_knee = first_over(shape, 0.2F);
        d_shoulder = first_over(shape, 0.7F);
        d_width = shape.size() - first_over(shape.reverse().eval(), 0.02F) - d_foot;
        d_guard = std::max<index_t>(3, d_width / 16);
    }

    bool touches_the_end() const { return d_foot == 0; }
    bool is_in_view() const { return d_foot >= d_guard; }

    //! The power goes on past it.
    bool spills(double within) const
    {
        return !has_gap() && least_beyond(0) > 0.5 * inner(within);
    }

    //! Much power lies beyond it, whether the same signal's or not.
    bool is_crowded(double within) const
    {
        return !has_gap() && least_beyond(0) > std::max(0.3 * inner(within), 0.1 * within);
    }

    //! It is where the template has it.
    bool shows(double within) const
    {
        if (!d_plan.flat_top) {
            return !spills(within);
        }
        const double step = inner(within) - least_beyond(0);
        return has_gap() || (step > 0.75 * inner(within) && step > 0.15 * within);
    }

    //! The power still goes on a whole width further out.
    bool spills_far(double within) const
    {
        return spills(within) && d_foot >= d_width + d_guard &&
               least_beyond(d_width) > 0.5 * inner(within);
    }

private:
    //! The power above the noise in some cells, moved by so many deviations.
    double excess(index_t first, index_t count, double deviations = 0) const
    {
        return d_cells.segment(first, count).mean() *
                   (1 + deviations / std::sqrt(count * d_plan.cell_count())) -
               d_base;
    }

    double least_beyond(index_t distance) const
    {
        return excess(d_foot - distance - d_guard, d_guard, -3);
    }

    //! A channel can tilt, so a wide signal's edge is compared with the power just inside it.
    double inner(double within) const
    {
        return d_plan.flat_top
                   ? excess(d_shoulder,
                            std::clamp<index_t>(d_width / 12, 1, d_cells.size() - d_shoulder))
                   : within;
    }

    //! A neighbour may stand hard against a channel, but leaves a narrow gap between them.
    bool has_gap() const
    {
        const index_t narrow = std::max<index_t>(1, d_width / 64);
        for (index_t end = d_foot; d_plan.flat_top && end <= d_knee; ++end) {
            if (excess(end - narrow, narrow, 2.5) < 0.25 * inner(0)) {
                return true;
            }
        }
        return false;
    }

    const spectral_plan& d_plan;
    floats d_cells;
    double d_base;
    index_t d_foot = 0; //!< the first cell with any of the template
    index_t d_knee = 0;
    index_t d_shoulder = 0; //!< the first with most of its height
    index_t d_width = 0;
    index_t d_guard = 0;
};

} // namespace

spill spill_of(const spectral_plan& plan, const floats& cells, const floats& shape, double base,
               double within)
{
    const lower_band_edge low(plan, cells, shape, base);
    const lower_band_edge high(plan, cells.reverse(), shape.reverse(), base);
    // A narrow signal on the very edge of the view is more likely a neighbour's skirt.
    if (plan.frequency_agile && (low.touches_the_end() || high.touches_the_end())) {
        return spill::plain;
    }
    if (!low.is_in_view() || !high.is_in_view() || within <= 0.15 * base) {
        return spill::none;
    }
    // A frequency-agile signal can settle on the edge of something wider, which goes on to one
    // side.
    if ((plan.frequency_agile && (low.spills_far(within) || high.spills_far(within))) ||
        (low.spills(within) && !high.shows(within)) ||
        (high.spills(within) && !low.shows(within))) {
        return spill::plain;
    }
    return low.is_crowded(within) || high.is_crowded(within) ? spill::one_side : spill::none;
}

} // namespace gr::kernelsense
