#include "evidence/self_likeness.h"

#include "dsp/smoothing.h"

namespace gr::kernelsense {

busiest_window::busiest_window(const gated_recording& recording, double sample_rate,
                               std::size_t most_samples)
    : d_samples(recording.busiest(most_samples)),
      d_through({ sample_rate, d_samples.size }, {}, d_samples.iq), d_space(d_through),
      d_measured(d_through.measure(d_samples, d_space))
{
}

self_likeness::self_likeness(const Eigen::Ref<const complexes>& x)
{
    const index_t size = fast_size_below(x.size());
    fourier forward(size, true);
    forward.iq_samples() = x.head(size);
    forward.execute();
    forward.iq_samples() =
        forward.bins().abs2().cast<std::complex<float>>() / static_cast<float>(size);
    forward.execute();
    d_values = forward.bins().head(size / 2).abs2().sqrt().cast<double>();
}

std::vector<double> self_likeness::peaks(index_t shortest, index_t longest) const
{
    constexpr index_t neighbours = 32;
    constexpr double height = 5; // over their median: Rayleigh noise all but never is
    constexpr std::size_t most = 24;
    const doubles usual = running_median(d_values.head(longest + neighbours), neighbours);
    std::vector<double> lags;
    for (index_t lag = shortest; lag < longest; ++lag) {
        if (d_values[lag] >
            std::max({ height * usual[lag], d_values[lag - 1], d_values[lag + 1] })) {
            lags.push_back(lag);
        }
    }
    std::sort(lags.begin(), lags.end(), [&](double a, double b) { return at(a) > at(b); });
    lags.resize(std::min(most, lags.size()));
    for (double& lag : lags) {
        lag = peak_near(lag);
    }
    return lags;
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
