#include "evidence/self_likeness.h"

#include "dsp/smoothing.h"

namespace gr::kernelsense {

namespace {

constexpr index_t neighbours = 32; // lags on each side, whose median a peak stands on

} // namespace

measured_stretch::measured_stretch(sample_view samples, double sample_rate)
    : d_through({ sample_rate, samples.size }, {}, samples.iq), d_space(d_through),
      d_measured(d_through.measure(samples, d_space))
{
}

self_likeness::self_likeness(const Eigen::Ref<const complexes>& x)
{
    const index_t size = fast_size_below(x.size());
    fourier forward(size, true);
    forward.iq_samples() = x.head(size);
    forward.execute();
    // One strong line, as a symbol clock makes, would be alike at every lag.
    constexpr float most_share = 3e-4F; // of the power, in a bin
    constexpr float over_noise = 30;
    const floats powers = forward.bins().abs2() / static_cast<float>(size);
    forward.iq_samples() = powers.min(powers.mean() * std::max(over_noise, most_share * size))
                               .cast<std::complex<float>>();
    forward.execute();
    d_values = forward.bins().head(size / 2).abs2().sqrt().cast<double>();
}

std::vector<double> self_likeness::single_peaks(index_t shortest, index_t longest) const
{
    constexpr double height = 5; // over their median: Rayleigh noise all but never is
    constexpr std::size_t most = 24;
    const doubles usual = running_median(d_values.head(longest + neighbours), neighbours);
    std::vector<double> lags;
    for (index_t lag = shortest; lag < longest; ++lag) {
        if (d_values[lag] >
            std::max({ height * usual[lag], d_values[lag - 1], d_values[lag + 1],
                       2 * d_values.segment<3>(2 * lag - 1).maxCoeff() })) {
            lags.push_back(lag);
        }
    }
    std::ranges::sort(lags, [&](double a, double b) {
        return d_values[std::lround(a)] > d_values[std::lround(b)];
    });
    lags.resize(std::min(most, lags.size()));
    for (double& lag : lags) {
        lag = peak_near(lag);
    }
    return lags;
}

std::optional<double> self_likeness::period(index_t shortest, index_t longest) const
{
    constexpr double least_height = 5; // over the median size of the heights
    constexpr double as_good = 0.4;    // of a multiple's height
    constexpr int most_multiple = 64;
    const index_t count = 2 * longest + 2;
    // Three neighbours hold a peak's energy wherever it falls between them.
    const doubles peaks = running_mean(d_values.head(count).square(), 1).sqrt();
    const doubles heights = peaks - running_median(peaks, neighbours);
    const auto strength = [&](double lag) {
        return std::min(heights[std::lround(lag)],
                        heights.segment<3>(std::lround(2 * lag) - 1).maxCoeff());
    };
    index_t top = 0;
    const double highest = doubles::NullaryExpr(longest - shortest, [&](index_t i) {
                               return strength(shortest + i);
                           }).maxCoeff(&top);
    if (!(highest > least_height * quantile(doubles(heights.abs()), 0.5))) {
        return {};
    }
    const double best = peak_near(shortest + top);
    double period = best;
    for (int multiple = 2; multiple <= most_multiple && best >= multiple * shortest;
         ++multiple) {
        period = strength(best / multiple) > as_good * highest ? best / multiple : period;
    }
    for (int times = 2; times <= most_multiple && times * period < d_values.size() - 4;
         times *= 2) {
        period = peak_near(times * period) / times;
    }
    return period;
}

double self_likeness::peak_near(double lag) const
{
    index_t top = 0;
    d_values.segment<3>(std::lround(lag) - 1).maxCoeff(&top);
    top += std::lround(lag) - 1;
    // The peak is a sinc, whose higher neighbour tells how far off its top is.
    return top + (d_values[top + 1] - d_values[top - 1]) /
                     (d_values.segment<3>(top - 1).sum() + least_double);
}

} // namespace gr::kernelsense
