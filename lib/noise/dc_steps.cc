#include "noise/dc_steps.h"

#include "dsp/sample_sums.h"
#include "dsp/smoothing.h"

namespace gr::kernelsense {
namespace {

using values = Eigen::ArrayXcd;

constexpr index_t most_blocks = 64; // enough to find steps, which are then placed by the sample
constexpr index_t fewest_blocks = 16;
constexpr index_t shortest_block = 16;
constexpr std::size_t most_steps = 8;
constexpr double least_step = 10; // its energy over a bin's noise: less cannot sway a match

struct split {
    index_t at = 0;
    double gain = 0; //!< the energy that a step there explains
};

split best_split(const values& x, index_t first, index_t end)
{
    const std::complex<double> mean = x.segment(first, end - first).mean();
    std::complex<double> sum = 0;
    split best{ first, 0 };
    for (index_t at = first + 1; at < end; ++at) {
        sum += x[at - 1] - mean;
        const double gain = std::norm(sum) * (end - first) / (1.0 * (at - first) * (end - at));
        best = gain > best.gain ? split{ at, gain } : best;
    }
    return best;
}

//! Binary segmentation. The bounds include both ends.
std::vector<index_t> steps_in(const values& means, double noise)
{
    std::vector<index_t> bounds{ 0, means.size() };
    while (bounds.size() < most_steps + 2) {
        split best;
        for (std::size_t i = 1; i < bounds.size(); ++i) {
            const split found = best_split(means, bounds[i - 1], bounds[i]);
            best = found.gain > best.gain ? found : best;
        }
        if (best.gain <= least_step * noise) {
            break;
        }
        bounds.insert(std::upper_bound(bounds.begin(), bounds.end(), best.at), best.at);
    }
    return bounds;
}

bool are_gain_steps(const values& means, const std::vector<index_t>& bounds, double noise,
                    std::complex<double> dc)
{
    constexpr double widest_ratio = 10; // of the offset's amplitudes, before and after
    constexpr double noise_margin = 2;  // for the error of `noise`, and for flicker
    constexpr double straddling = 0.05; // of the steps' energy, left in their own blocks
    double left = 0;
    for (std::size_t i = 1; i < bounds.size(); ++i) {
        const auto piece = means.segment(bounds[i - 1], bounds[i] - bounds[i - 1]);
        left += (piece - piece.mean()).abs2().sum();
        if (((piece.mean() + dc) / dc).real() < 1 / widest_ratio) {
            return false;
        }
    }
    return left < noise_margin * noise * means.size() + straddling * means.abs2().sum();
}

values values_of(sample_view samples)
{
    return values::NullaryExpr(samples.size, [&](index_t k) {
        const float* sample = samples.data + k * samples.width();
        return std::complex<double>(sample[0], samples.iq ? sample[1] : 0);
    });
}

//! What each sample does not owe to the one before. A strong, narrow signal has little of it.
double unpredicted_power(const values& x)
{
    const auto before = x.head(x.size() - 1);
    const auto after = x.tail(x.size() - 1);
    return after.abs2().mean() - std::norm((after * before.conjugate()).mean()) /
                                     std::max(before.abs2().mean(), least_double);
}

//! An impulse would pass for two steps, so its blocks take the mean of an earlier quiet one.
void bridge_impulses(sample_view all, index_t block, values& means)
{
    constexpr index_t reach = 3;     // blocks each side, of which one impulse touches two
    constexpr double deviations = 6; // of the median absolute one, which is 4 standard ones
    const doubles scatter = doubles::NullaryExpr(means.size(), [&](index_t i) {
        return unpredicted_power(values_of(all.slice(i * block, block)) - means[i]);
    });
    // An excess and not a ratio, since a strong signal would hide the ratio.
    const doubles excess = scatter - running_median(scatter, reach);
    const double limit = deviations * quantile(doubles(excess.abs()), 0.5);
    index_t quiet = 0;
    while (quiet + 1 < means.size() && excess[quiet] > limit) {
        ++quiet;
    }
    for (index_t i = 0; i < means.size(); ++i) {
        quiet = excess[i] > limit ? quiet : i;
        means[i] = means[quiet];
    }
}

std::complex<double> as_complex(const Eigen::Array2f& parts) { return { parts[0], parts[1] }; }

} // namespace

bool remove_dc_steps(Eigen::Map<floats> samples, bool iq, const Eigen::Array2f& dc)
{
    const index_t width = iq ? 2 : 1;
    const sample_view all(samples.data(), samples.size() / width, iq);
    const auto size = static_cast<index_t>(all.size);
    const index_t block = std::max(shortest_block, size / most_blocks);
    if (size / block < fewest_blocks) {
        return false;
    }
    values means(size / block);
    for (index_t i = 0; i < means.size(); ++i) {
        means[i] = as_complex(sample_mean(all.slice(i * block, block)));
    }
    // A few steps do not move the median of the differences.
    const index_t pairs = means.size() - 1;
    const double noise =
        quantile(doubles((means.tail(pairs) - means.head(pairs)).abs2()), 0.5) /
        (2 * std::log(2.0));
    if (steps_in(means, noise).size() == 2) {
        return false;
    }
    bridge_impulses(all, block, means);
    std::vector<index_t> bounds = steps_in(means, noise);
    if (bounds.size() == 2 || !are_gain_steps(means, bounds, noise, as_complex(dc))) {
        return false;
    }

    std::vector<Eigen::Array2f> levels;
    for (std::size_t i = 1; i < bounds.size(); ++i) {
        const auto level = means.segment(bounds[i - 1], bounds[i] - bounds[i - 1]).mean();
        levels.emplace_back(level.real(), level.imag());
    }
    bounds.back() = size;
    for (std::size_t i = 1; i + 1 < bounds.size(); ++i) {
        const index_t first = std::max(bounds[i - 1], (bounds[i] - 2) * block);
        const index_t end = std::min(size, (bounds[i] + 2) * block);
        const values near = values_of(all.slice(first, end - first));
        bounds[i] = first + best_split(near, 0, near.size()).at;
    }
    for (std::size_t i = 1; i < bounds.size(); ++i) {
        if (const sample_view piece = all.slice(bounds[i - 1], bounds[i] - bounds[i - 1]);
            piece.size > 0) {
            subtract(piece, levels[i - 1], samples.data() + bounds[i - 1] * width);
        }
    }
    return true;
}

} // namespace gr::kernelsense
