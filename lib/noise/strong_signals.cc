#include "noise/strong_signals.h"

#include "dsp/smoothing.h"
#include "noise/image_fit.h"
#include "simd/simd.h"

namespace gr::kernelsense {
namespace {

//! One less a binomial mean, as taps: the taper 1 - cos(pi t)^(2 order), with unit power.
floats notch_taps(index_t order, index_t reach)
{
    doubles mean(2 * reach + 1);
    for (index_t k = -reach; k <= reach; ++k) {
        mean[reach + k] = std::exp(-std::lgamma(order + k + 1.0) -
                                   std::lgamma(order - k + 1.0) + 2 * std::lgamma(order + 1.0));
    }
    doubles taps = -mean / mean.sum();
    taps[reach] += 1;
    return taps.matrix().normalized().cast<float>();
}

//! Longer taps cost less variance, but must not reach the signal. The shortest are Hann's.
const floats& taps_within(index_t distance)
{
    static const std::vector<floats> longest_first{ notch_taps(64, 24), notch_taps(16, 12),
                                                    notch_taps(4, 4), notch_taps(1, 1) };
    return *std::find_if(longest_first.begin(), longest_first.end() - 1,
                         [&](const floats& taps) { return taps.size() / 2 < distance; });
}

float tapered_power(const whole_spectrum& s, index_t bin, const floats& taps)
{
    const index_t first = bin - taps.size() / 2;
    const index_t place = s.place_of(first);
    const bool is_whole = place >= 0 && place + taps.size() <= s.psd.size();
    float power = 0;
    for (index_t segment = 0; segment < s.layout.segments; ++segment) {
        std::complex<float> sum = 0;
        for (index_t k = 0; k < taps.size(); ++k) {
            const index_t at = is_whole ? place + k : s.place_of(first + k);
            sum += at >= 0 && at < s.psd.size() ? taps[k] * s.row(segment)[at] : 0;
        }
        power += sum.real() * sum.real() + sum.imag() * sum.imag();
    }
    return power;
}

//! A run without the skirts that are only its leakage.
span core_of(const whole_spectrum& s, span run, float floor)
{
    constexpr float least_core = 10; // times the floor, which a bin of noise seldom reaches
    const auto is_skirt = [&](index_t bin) {
        return tapered_power(s, bin, taps_within(0)) < least_core * floor;
    };
    while (run.size() > 0 && is_skirt(run.first)) {
        ++run.first;
    }
    while (run.size() > 0 && is_skirt(run.end - 1)) {
        --run.end;
    }
    return run;
}

void append(std::vector<span>& runs, span next)
{
    if (!runs.empty() && runs.back().end >= next.first) {
        runs.back().end = next.end;
    } else {
        runs.push_back(next);
    }
}

using cfloat = std::complex<float>;

bool cancel_image_of(whole_spectrum& s, span source)
{
    constexpr double by_chance = 6; // -log p: a false image takes only one bin's noise away
    constexpr double outlying = 8;  // times the mean residual: one bin of noise in 3,000
    const index_t length = s.layout.length;
    const auto each_pair = [&](auto visit) {
        for (index_t segment = 0; segment < s.layout.segments; ++segment) {
            std::complex<float>* row = s.row(segment);
            index_t place = s.place_of(source.first);
            for (index_t bin = source.first; bin < source.end; ++bin) {
                if (place != 0 && bin != 0) { // those are their own mirrors
                    visit(row[place], row[length - place], s.psd[length - bin]);
                }
                place = place + 1 < length ? place + 1 : 0;
            }
        }
    };
    image_fit fit;
    each_pair([&](cfloat own, cfloat mirror, float /*psd*/) { fit.add(own, mirror); });
    if (!(fit.coherence() > 0)) {
        return false;
    }
    // A spur under the image would pull the estimate, and be spread over the source's outline.
    const cfloat rough = fit.imbalance();
    const auto limit = static_cast<float>(outlying * fit.residual());
    each_pair([&](cfloat own, cfloat mirror, float /*psd*/) {
        if (std::norm(mirror - times(rough, std::conj(own))) > limit) {
            fit.add(own, mirror, -1);
        }
    });
    const cfloat imbalance = fit.imbalance();
    if (!(fit.evidence() > by_chance) || std::norm(imbalance) > worst_image) {
        return false;
    }
    each_pair([](cfloat /*own*/, cfloat /*mirror*/, float& psd) { psd = 0; });
    each_pair([&](cfloat own, cfloat& mirror, float& psd) {
        mirror -= times(imbalance, std::conj(own));
        psd += std::norm(mirror);
    });
    return true;
}

} // namespace

strong_signals::strong_signals(const whole_spectrum& spectrum, const floats& parts)
{
    constexpr float least_peak = 20; // times the floor: a weaker bin leaks too little to matter
    constexpr float least_mean = 6;  // of a block: no colour is so far over its median
    constexpr index_t block_bins = 8;
    const index_t bins = spectrum.psd.size();
    // In noise the harmonic mean is all but the median, and far quicker.
    const float highest = simd::highest(spectrum.psd.data(), bins);
    floor = 1 / (parts + least_float).inverse().mean();
    if (highest >= least_peak * floor) {
        floor = static_cast<float>(quantile(parts, 0.5));
    }
    if (highest < least_peak * floor) {
        return;
    }
    const index_t block = divisor_from(bins, block_bins);
    const floats means = group_means(spectrum.psd, bins / block);
    for (const span run :
         runs_where(means.size(), [&](index_t i) { return means[i] > least_mean * floor; })) {
        const auto own = means.segment(run.first, run.size());
        power += own.sum() / means.size();
        const span wider{ std::max<index_t>(0, run.first - 1) * block,
                          std::min(means.size(), run.end + 1) * block };
        append(runs, wider);
        if (own.maxCoeff() > least_peak * floor) {
            append(highest_runs, wider);
            highest_power += own.sum() / means.size();
        }
    }
}

sample_view background_of(const whole_spectrum& spectrum, const strong_signals& strong,
                          index_t segment, fourier& backward)
{
    const spectrum_layout& l = spectrum.layout;
    auto bins = backward.bins();
    bins = Eigen::Map<Eigen::ArrayXcf>(spectrum.row(segment), bins.size()) *
           static_cast<float>(std::sqrt(1.0 * l.segments / l.length));
    for (const span run : strong.highest_runs) {
        for (index_t bin = run.first; bin < run.end; ++bin) {
            bins[spectrum.place_of(bin)] = 0;
        }
    }
    backward.execute();
    return { backward.samples().data(), static_cast<std::size_t>(l.length), l.iq };
}

bool cancel_images(whole_spectrum& spectrum, const strong_signals& strong, const floats& parts)
{
    constexpr float least_source = 2; // times its mirror: a weaker one's image cannot be seen
    constexpr index_t pieces_of_band = 12; // within each, the imbalance is taken to be constant
    const index_t size = spectrum.psd.size() / parts.size();
    if (!spectrum.layout.iq ||
        (strong.runs.empty() && parts.maxCoeff() <= least_source * strong.floor)) {
        return false;
    }
    const auto is_source = [&](index_t i) {
        const span part{ i * size, (i + 1) * size };
        return parts[i] > least_source * std::max(parts[parts.size() - 1 - i], strong.floor) ||
               std::ranges::any_of(strong.runs,
                                   [&](const span& run) { return run.overlaps(part); });
    };
    bool found = false;
    for (const span run : runs_where(parts.size(), is_source)) {
        const index_t pieces = 1 + run.size() * pieces_of_band / parts.size();
        const auto bound = [&](index_t k) {
            return run.first * size + k * run.size() * size / pieces;
        };
        for (index_t k = 0; k < pieces; ++k) {
            // No piece may hold its own mirror.
            const index_t dc = std::clamp(spectrum.psd.size() / 2, bound(k), bound(k + 1));
            for (const span side : { span{ bound(k), dc }, span{ dc, bound(k + 1) } }) {
                found |= side.size() > 1 && cancel_image_of(spectrum, side);
            }
        }
    }
    return found;
}

void suppress_leakage(whole_spectrum& spectrum, const strong_signals& strong, index_t farthest)
{
    constexpr double harmless = 0.02; // of the floor
    const index_t bins = spectrum.psd.size();
    std::vector<span> cores;
    std::vector<index_t> reaches;
    for (const span run : strong.runs) {
        if (const span core = core_of(spectrum, run, strong.floor); core.size() > 0) {
            // A rectangular window leaks 1 / (pi d)^2 of a bin to one that is d away.
            const double height = spectrum.psd.segment(core.first, core.size()).sum();
            const double reach =
                std::sqrt(height / (harmless * strong.floor + least_float)) / pi;
            cores.push_back(core);
            reaches.push_back(std::lround(std::min<double>(farthest, reach)));
        }
    }
    const auto count = static_cast<index_t>(cores.size());
    // A core's leakage may pass its neighbours, so each gap takes the furthest from each side.
    for (index_t i = 1; i < count; ++i) {
        reaches[i] = std::max(reaches[i], reaches[i - 1] - (cores[i].end - cores[i - 1].end));
    }
    for (index_t i = count - 2; i >= 0; --i) {
        reaches[i] =
            std::max(reaches[i], reaches[i + 1] - (cores[i + 1].first - cores[i].first));
    }
    for (index_t i = 0; i < count; ++i) {
        const index_t next = (i + 1) % count;
        const index_t end = cores[next].first + (next == 0 ? bins : 0);
        for (index_t bin = cores[i].end; bin < end; ++bin) {
            const index_t after = bin - cores[i].end + 1;
            if (after > reaches[i] && end - bin > reaches[next]) {
                bin = end - reaches[next] - 1;
                continue;
            }
            spectrum.psd[bin % bins] =
                tapered_power(spectrum, bin % bins, taps_within(std::min(after, end - bin)));
        }
    }
}

} // namespace gr::kernelsense
