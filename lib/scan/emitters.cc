#include "scan/emitters.h"

namespace gr::kernelsense {
namespace {

constexpr std::size_t most_emitters = 1024; // then the one that is longest unheard is forgotten

//! Calls visit(i, j) for each two places of two embeddings that are at one lag in seconds.
template <class Visit>
void at_like_lags(const fingerprint& a, const fingerprint& b, Visit visit)
{
    const index_t shift = b.octave - a.octave;
    for (index_t i = 0; i < on_share; ++i) {
        if (const index_t lag = i % embedding_lags + shift; lag >= 0 && lag < embedding_lags) {
            visit(i, i + shift);
        }
    }
    visit(on_share, on_share);
}

//! The squared MMD between the two modulations, over what one device's own would reach.
double modulation_distance(const fingerprint& a, const fingerprint& b)
{
    constexpr double spread = 0.04; // of each value, between one device's messages

    if (!a.modulation || !b.modulation) {
        return 0;
    }
    double sum = 0;
    double count = 0;
    at_like_lags(a, b, [&](index_t i, index_t j) {
        sum += std::pow(a.modulation->mean[i] - b.modulation->mean[j], 2) /
               (spread * spread + a.modulation->variance[i] + b.modulation->variance[j]);
        ++count;
    });
    return sum / count;
}

//! Under one if they may be of one device.
double distance(const fingerprint& a, const fingerprint& b)
{
    constexpr double drift = 0.3;        // of the width
    constexpr double least_drift = 1;    // bins
    constexpr double width_spread = 0.2; // of its logarithm

    const double error = std::sqrt(1 / a.cells + 1 / b.cells);
    const double width = std::max(a.width, b.width);
    const double apart =
        std::abs(a.centre - b.centre) / std::max(least_drift, (drift + error) * width);
    // A bare carrier's width depends only on its length.
    const double stretched =
        std::abs(std::log((a.width + least_drift) / (b.width + least_drift))) /
        (width_spread + 2 * error);
    const double plain = std::max(apart, stretched);
    return plain < 1 ? std::max(plain * plain, modulation_distance(a, b)) : plain;
}

void take_in(fingerprint& mean, const fingerprint& more)
{
    constexpr double least_weight = 0.1; // so that it follows a drift
    const double weight = std::max(least_weight, more.cells / (mean.cells + more.cells));
    mean.centre += weight * (more.centre - mean.centre);
    mean.width += weight * (more.width - mean.width);
    mean.cells += more.cells;
    if (mean.modulation && more.modulation) {
        at_like_lags(mean, more, [&](index_t i, index_t j) {
            auto& own = *mean.modulation;
            const float added = more.modulation->variance[j];
            const float gain =
                std::max<float>(least_weight, own.variance[i] / (own.variance[i] + added));
            own.mean[i] += gain * (more.modulation->mean[j] - own.mean[i]);
            own.variance[i] = (1 - gain) * (1 - gain) * own.variance[i] + gain * gain * added;
        });
    } else if (more.modulation) {
        mean.modulation = more.modulation;
        mean.octave = more.octave;
    }
}

} // namespace

std::optional<modulation_moments::estimate> modulation_of(const Eigen::Ref<const complexes>& x,
                                                          double cells)
{
    constexpr index_t pieces = 4;
    constexpr float least_samples = 12; // that one independent value of a piece may take up
    const auto estimate = [](const Eigen::Ref<const complexes>& some) {
        return some.size() < least_embedded
                   ? std::nullopt
                   : modulation_moments(some).without(std::min(1.0F, 1 / some.abs2().mean()));
    };
    std::optional<modulation_moments::estimate> whole = estimate(x);
    if (!whole) {
        return {};
    }
    // The pieces' scatter shows how much the whole's values owe to chance.
    const index_t each = x.size() / pieces;
    embedding scatter = embedding::Zero();
    for (index_t i = 0; i < pieces; ++i) {
        const auto piece = estimate(x.segment(i * each, each));
        scatter += piece ? embedding((piece->mean - whole->mean).square())
                         : embedding::Constant(least_samples / each);
    }
    scatter /= pieces * (pieces - 1);
    whole->variance =
        whole->variance.max((scatter + scatter.mean()) / 2).max(static_cast<float>(1 / cells));
    return whole;
}

std::uint64_t emitter_list::identify(const fingerprint& looks)
{
    auto nearest = d_emitters.end();
    double least = 1;
    for (auto e = d_emitters.begin(); e != d_emitters.end(); ++e) {
        if (const double d = distance(e->mean, looks); d < least) {
            least = d;
            nearest = e;
        }
    }
    if (nearest == d_emitters.end()) {
        d_emitters.push_front({ ++d_count, looks });
        d_emitters.resize(std::min(d_emitters.size(), most_emitters));
    } else {
        take_in(nearest->mean, looks);
        d_emitters.splice(d_emitters.begin(), d_emitters, nearest);
    }
    return d_emitters.front().number;
}

} // namespace gr::kernelsense
