#include "noise/overload.h"

namespace gr::kernelsense {
namespace {

//! How many of the values have the highest one, if they are piled up there.
index_t pile_at_top(const floats& values)
{
    constexpr float fewest_steps = 8; // with fewer, the outer ones are meant to fill
    constexpr double deviations = 3;
    const float rail = values.maxCoeff();
    const float next = (values < rail).select(values, -INFINITY).maxCoeff();
    if (!((rail - next) * fewest_steps <= rail - values.minCoeff())) {
        return 0;
    }
    const index_t at_rail = (values == rail).count();
    const auto at_next = static_cast<double>((values == next).count());
    return at_rail > at_next + deviations * std::sqrt(at_next + at_rail) ? at_rail : 0;
}

} // namespace

double clipped_share(sample_view samples)
{
    if (samples.size == 0) {
        return 0;
    }
    floats values = array_of(samples);
    const index_t high = pile_at_top(values);
    values = -values;
    return static_cast<double>(high + pile_at_top(values)) / values.size();
}

} // namespace gr::kernelsense
