// Finds a waveform that a recording sends again and again, such as a sync word or pilots.
#include "dsp/smoothing.h"
#include "evidence/known/known_feature.h"
#include "evidence/self_likeness.h"

namespace gr::kernelsense {
namespace {

constexpr double oversampling = 1.5; // for the search's steps in time and frequency
constexpr index_t fewest_repeats = 5;
constexpr index_t most_repeats = 64;
constexpr index_t shortest_word = 48; // samples: fewer would match anything
constexpr index_t longest_word = 192; // which is ample, and keeps little of any message
constexpr index_t shortest_period = 2 * shortest_word;

//! The turn of phase at each sample. Neither a carrier's offset nor a burst's phase changes it.
complexes turns_of(const Eigen::Ref<const complexes>& x)
{
    complexes turns = x.tail(x.size() - 1) * x.head(x.size() - 1).conjugate();
    turns *= (turns.abs2() + least_float).rsqrt();
    return turns - turns.mean();
}

//! In samples, to a small part of one. A cyclic prefix repeats only once, so it is none.
std::optional<double> period_of(const self_likeness& likeness, index_t longest)
{
    constexpr double as_good = 0.5; // of a multiple's likeness
    constexpr int most_multiple = 8;
    const auto strength = [&](double lag) {
        return std::min(likeness.at(likeness.peak_near(lag)),
                        likeness.at(likeness.peak_near(2 * lag)));
    };
    const std::vector<double> lags = likeness.peaks(shortest_period, longest);
    if (lags.empty()) {
        return {};
    }
    const double best = *std::max_element(lags.begin(), lags.end(), [&](double a, double b) {
        return strength(a) < strength(b);
    });
    double period = best;
    for (int multiple = 2; multiple <= most_multiple && best >= multiple * shortest_period;
         ++multiple) {
        period =
            strength(best / multiple) > as_good * strength(best) ? best / multiple : period;
    }
    for (int times = 2; times <= most_repeats && times * period < likeness.size() - 4;
         times *= 2) {
        period = likeness.peak_near(times * period) / times;
    }
    return period;
}

//! A row for each period, of the samples from `part.first` on.
matrix<std::complex<float>> repeats_of(const Eigen::Ref<const complexes>& x, index_t period,
                                       span part)
{
    const index_t count = std::min(most_repeats, (x.size() - part.end) / period + 1);
    return matrix_of(
        rows_view<std::complex<float>>(x.data() + part.first, count, part.size(), period));
}

//! The part of the period that repeats: one word, or all of it if pilots lie under the data.
std::optional<span> repeating_part(const matrix<std::complex<float>>& turns)
{
    constexpr double word = 0.4;          // the likeness of a copy, even at 5 dB
    constexpr double within_word = 0.75;  // of its highest
    constexpr double least_pilots = 5e-3; // as a tenth of the power gives
    constexpr double most_pilots = 0.1;
    const index_t period = turns.cols();
    const doubles energies = turns.colwise().squaredNorm().cast<double>();
    const doubles pairs =
        (turns.colwise().sum().array().abs2().cast<double>().transpose() - energies) /
        (turns.rows() - 1.0);
    const doubles likeness = running_mean(pairs, shortest_word / 2) /
                             (running_mean(energies, shortest_word / 2) + least_double);
    index_t peak = 0;
    const double highest = likeness.maxCoeff(&peak);
    if (highest < word) {
        const double share = pairs.sum() / energies.sum();
        return share > least_pilots && share < most_pilots ? std::optional(span{ 0, period })
                                                           : std::nullopt;
    }
    if (quantile(likeness, 0.25) > within_word * highest) {
        return {}; // all of it repeats, so it is the message
    }
    span part{ peak - shortest_word / 2, peak + shortest_word / 2 };
    while (part.size() < std::min(longest_word, period / 2)) {
        const double before = likeness[wrap(part.first - 1, period)];
        const double after = likeness[wrap(part.end, period)];
        if (std::max(before, after) < within_word * highest) {
            break;
        }
        part = before > after ? span{ part.first - 1, part.end }
                              : span{ part.first, part.end + 1 };
    }
    return span{ wrap(part.first, period), wrap(part.first, period) + part.size() };
}

struct common_waveform {
    complexes samples;
    double energy; //!< that it would match in a further repeat
    double share;  //!< of the repeats that plainly have it
};

//! The principal direction of the repeats, each of which has a phase of its own.
common_waveform common_to(const matrix<std::complex<float>>& repeats)
{
    constexpr float plain = 0.35F; // of a repeat's energy
    const auto count = static_cast<double>(repeats.rows());
    Eigen::MatrixXcf gram = repeats * repeats.adjoint();
    const floats energies = gram.diagonal().real();
    gram.diagonal().setZero(); // which leaves out the noise
    Eigen::VectorXcf weights = gram.col(0) + gram.col(gram.cols() / 2);
    for (int step = 0; step < 32; ++step) {
        weights = (gram * weights + energies.mean() * weights).normalized();
    }
    const Eigen::VectorXcf samples = (weights.adjoint() * repeats).normalized().transpose();
    const double shared = std::max(0.0F, weights.dot(gram * weights).real()) / (count - 1);
    const double purity =
        count * shared / ((count - 1) * shared + energies.mean() + least_double);
    return { samples, shared * purity,
             ((repeats * samples.conjugate()).array().abs2() > plain * energies).count() /
                 count };
}

//! FSK has 1, OFDM 2, and bursts more.
double kurtosis_of(const Eigen::Ref<const complexes>& x)
{
    const floats powers = x.abs2();
    return (powers / powers.mean()).square().mean();
}

} // namespace

feature_ptr known_feature::learn(const gated_recording& recording,
                                 const template_header& header,
                                 const learning_settings& settings)
{
    constexpr double longest_period = 0.1; // s
    constexpr double enough = 1 << 19;     // samples of its band
    constexpr double most_samples = 1 << 22;
    constexpr double periods_to_miss_it = 3;
    constexpr double spare = 0.15; // of a period, since a window is rounded down
    constexpr index_t shortest_pilots = 1024;
    constexpr double kurtosis_margin = 0.5;
    constexpr double always = 0.9;
    if (settings.how != method::spectral) {
        return nullptr;
    }
    const busiest_window busiest(
        recording, header.sample_rate,
        std::lround(std::min(most_samples, enough * header.sample_rate / recording.width)));
    waveform_band band{ recording.center, recording.width, oversampling * recording.width };
    const auto channel = [&](bool flat) {
        return complexes(baseband(busiest.layout(), band, flat)(busiest.measured(), 0));
    };
    const index_t longest =
        std::min(baseband::size_of(busiest.layout(), band) / (fewest_repeats + 1),
                 std::lround(longest_period * band.rate));
    if (busiest.measured().fault != cause::none || longest <= shortest_period) {
        return nullptr;
    }
    const std::optional<double> exact =
        period_of(self_likeness(turns_of(channel(true))), longest);
    if (!exact) {
        return nullptr;
    }
    const index_t period = fast_size_below(std::lround(*exact));
    band.rate *= period / *exact;
    const complexes x = channel(true);
    const std::optional<span> part =
        repeating_part(repeats_of(turns_of(x), period, { 0, period }));
    if (!part) {
        return nullptr;
    }
    const bool is_word = part->size() < period;
    const double kurtosis = kurtosis_of(channel(false));
    const bool is_continuous = recording.samples_on > always * recording.samples.size();
    // A bit clock or a burst's outline repeats a little too, but is no transmitter's own.
    if (!is_word && (period < shortest_pilots || !is_continuous ||
                     std::abs(kurtosis - 2) > kurtosis_margin)) {
        return nullptr;
    }
    const common_waveform common = common_to(repeats_of(x, period, *part));
    known_waveforms known{ band,
                           { { "repeating waveform", common.samples, period,
                               common.energy / x.abs2().mean() } } };
    // Each cell of an OFDM system has a sync of its own, and a burst need not hold its word.
    known.is_required = is_word && is_continuous && kurtosis < 2 - kurtosis_margin &&
                        common.share > always && x.size() >= 2 * fewest_repeats * period;
    const double periods_in_window = known.is_required ? periods_to_miss_it : 1;
    known.window = is_word ? (periods_in_window + spare) * period / band.rate : 0;
    return common.energy > 0 ? std::make_shared<known_feature>(std::move(known)) : nullptr;
}

} // namespace gr::kernelsense
