// Finds a waveform that a recording sends again and again, such as a sync word or pilots.
#include "dsp/smoothing.h"
#include "evidence/known/known_feature.h"
#include "evidence/self_likeness.h"

namespace gr::kernelsense {
namespace {

constexpr double oversampling = 1.5; // for the search's steps in time and frequency
constexpr index_t fewest_periods = 5;
constexpr index_t most_periods = 24;
constexpr float silent = 0.02F;       // of the mean power: what filters leave between bursts
constexpr index_t shortest_word = 48; // samples: fewer would match anything
constexpr index_t longest_word = 192; // which is ample, and keeps little of any message

//! The turn of phase at each sample. Neither a carrier's offset nor a burst's phase changes it.
complexes turns_of(const Eigen::Ref<const complexes>& x)
{
    complexes turns = x.tail(x.size() - 1) * x.head(x.size() - 1).conjugate();
    const floats sizes = turns.abs2().sqrt();
    const floats gains = (sizes + silent * sizes.mean() + least_float).inverse();
    const floats is_on = sizes * gains;
    turns *= gains;
    return turns - is_on * (turns.sum() / (is_on.sum() + least_float));
}

//! A row for each period, of the samples from `part.first` on.
matrix<std::complex<float>> repeats_of(const Eigen::Ref<const complexes>& x, index_t period,
                                       span part)
{
    const index_t count = std::min(most_periods, (x.size() - part.end) / period + 1);
    return matrix_of(
        rows_view<std::complex<float>>(x.data() + part.first, count, part.size(), period));
}

//! The part of the period that is the same in each, if the rest is not.
std::optional<span> word_in(const complexes& x, index_t period)
{
    constexpr double plain = 0.4;     // the likeness of a copy, even at 5 dB
    constexpr double like_all = 0.75; // of the highest likeness
    constexpr double gap =
        0.7; // of the power at the likest place, under which it may be partly off
    const matrix<std::complex<float>> turns = repeats_of(turns_of(x), period, { 0, period });
    const doubles powers = running_mean(
        repeats_of(x, period, { 0, period }).colwise().squaredNorm().cast<double>(),
        shortest_word / 2);
    const doubles energies = turns.colwise().squaredNorm().cast<double>();
    const doubles pairs =
        (turns.colwise().sum().array().abs2().cast<double>().transpose() - energies) /
        (turns.rows() - 1.0);
    const doubles likeness = running_mean(pairs, shortest_word / 2) /
                             (running_mean(energies, shortest_word / 2) + least_double);
    index_t peak = 0;
    const double highest = likeness.maxCoeff(&peak);
    std::vector<double> while_on;
    for (index_t i = 0; i < period; ++i) {
        if (powers[i] >= gap * powers[peak]) {
            while_on.push_back(likeness[i]);
        }
    }
    const double elsewhere = quantile(while_on, 0.25);
    // If all that it sends repeats, that is the message.
    if (highest < plain || elsewhere > like_all * highest) {
        return {};
    }
    span part{ peak - shortest_word / 2, peak + shortest_word / 2 };
    while (part.size() < std::min(longest_word, period / 2)) {
        const double before = likeness[wrap(part.first - 1, period)];
        const double after = likeness[wrap(part.end, period)];
        if (std::max(before, after) < (highest + elsewhere) / 2) {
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
    double share;  //!< of the repeats that plainly have it, unless they are silent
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
    const floats matches = (repeats * samples.conjugate()).array().abs2();
    const auto is_on = energies > silent * energies.mean();
    return { samples, shared * purity,
             1.0 * (is_on && matches > plain * energies).count() /
                 std::max<index_t>(1, is_on.count()) };
}

//! While it is on. FSK has 1, and OFDM 2.
double kurtosis_of(const Eigen::Ref<const complexes>& x)
{
    const floats powers = x.abs2();
    return (powers / powers.sum()).square().sum() * (powers > silent * powers.mean()).count();
}

constexpr double always = 0.9;          // of the time, or of the repeats
constexpr double kurtosis_margin = 0.5; // about a Gaussian signal's

//! A recording's channel, whitened, at a rate that may be changed to suit a period.
class repeating_channel
{
public:
    repeating_channel(const gated_recording& recording, double sample_rate)
        : d_recording(recording), d_sample_rate(sample_rate),
          d_band{ recording.center, recording.width, oversampling * recording.width }
    {
        constexpr double enough = 1 << 19; // independent samples
        measure(enough / recording.width);
    }

    //! Empty, if the recording is too short or cannot be measured.
    const complexes& samples() const { return d_samples; }
    //! The same, not whitened.
    complexes as_recorded() const { return extract(false); }
    const waveform_band& band() const { return d_band; }

    //! Finds the period of `view`, which is made from its samples, and makes that a quick size.
    std::optional<index_t> settle_on_period_of(const complexes& view, index_t shortest)
    {
        constexpr double longest_period = 0.1; // s
        const index_t longest = std::min(view.size() / (fewest_periods + 1),
                                         std::lround(longest_period * d_band.rate));
        const auto exact =
            longest > shortest ? self_likeness(view).period(shortest, longest) : std::nullopt;
        if (!exact) {
            return {};
        }
        const index_t period = fast_size_below(std::lround(*exact));
        d_band.rate *= period / *exact;
        // In many more periods its lines would stand out, and be removed as interference.
        measure((most_periods + 1) * period / d_band.rate);
        return d_samples.size() >= fewest_periods * period ? std::optional(period)
                                                           : std::nullopt;
    }

private:
    complexes extract(bool flat) const
    {
        return baseband(d_busiest->layout(), d_band, flat)(d_busiest->measured(), 0);
    }

    void measure(double seconds)
    {
        constexpr double most_samples = 1 << 22;
        const double samples =
            std::clamp<double>(seconds * d_sample_rate, least_samples, most_samples);
        d_busiest = std::make_shared<measured_stretch>(
            d_recording.busiest(std::lround(samples)), d_sample_rate);
        const bool is_usable = d_busiest->measured().fault == cause::none &&
                               baseband::size_of(d_busiest->layout(), d_band) >=
                                   2 * shortest_word * fewest_periods;
        d_samples = is_usable ? extract(true) : complexes();
    }

    const gated_recording& d_recording;
    double d_sample_rate;
    std::shared_ptr<const measured_stretch> d_busiest;
    waveform_band d_band;
    complexes d_samples;
};

//! `unbroken` is the longest time for which it is sent with a steady envelope, in seconds.
std::optional<known_waveforms> sync_word_of(repeating_channel channel, double unbroken)
{
    constexpr double periods_to_miss_it = 3;
    constexpr double spare = 0.15; // of a period, since a window is rounded down
    const auto period =
        channel.settle_on_period_of(turns_of(channel.samples()), 2 * shortest_word);
    const complexes& x = channel.samples();
    const auto part = period ? word_in(channel.as_recorded(), *period) : std::nullopt;
    if (!period || !part) {
        return {};
    }
    const common_waveform word = common_to(repeats_of(x, *period, *part));
    known_waveforms known{ channel.band(),
                           { { "sync word", word.samples, *period,
                               word.energy / x.abs2().mean() } } };
    // Each cell of an OFDM system has a sync of its own, and a burst need not hold its word.
    known.is_required =
        word.share > always && unbroken * known.band.rate >= 2 * fewest_periods * *period;
    known.window =
        ((known.is_required ? periods_to_miss_it : 1) + spare) * *period / known.band.rate;
    return known;
}

//! They keep their phase, so the samples themselves repeat.
std::optional<known_waveforms> pilots_of(repeating_channel channel)
{
    constexpr index_t shortest_period = 1024;
    constexpr double least_share = 0.03; // of the power
    constexpr double most_share = 0.3;   // more is a message that is sent again
    const auto period = channel.settle_on_period_of(channel.samples(), shortest_period);
    if (!period) {
        return {};
    }
    const complexes& x = channel.samples();
    const common_waveform pilots = common_to(repeats_of(x, *period, { 0, *period }));
    const double energy = pilots.energy / x.abs2().mean();
    known_waveforms known{ channel.band(), { { "pilots", pilots.samples, *period, energy } } };
    known.is_required = false;
    return energy > least_share * *period && energy < most_share * *period
               ? std::optional(known)
               : std::nullopt;
}

} // namespace

feature_ptr known_feature::learn(const gated_recording& recording,
                                 const template_header& header,
                                 const learning_settings& settings)
{
    if (settings.how != method::spectral) {
        return nullptr;
    }
    const repeating_channel channel(recording, header.sample_rate);
    if (channel.samples().size() == 0) {
        return nullptr;
    }
    const double excess = kurtosis_of(channel.as_recorded()) - 2;
    const bool is_continuous = recording.longest_burst > always * recording.samples_on;
    std::optional<known_waveforms> known = sync_word_of(
        channel, excess < -kurtosis_margin ? recording.longest_burst / header.sample_rate : 0);
    // A bit clock or a burst's outline repeats a little too, but is no transmitter's own.
    if (!known && is_continuous && std::abs(excess) < kurtosis_margin) {
        known = pilots_of(channel);
    }
    constexpr double least_energy = 30 * oversampling; // with less, no SNR would confirm it
    return known && known->waveforms[0].energy > least_energy
               ? std::make_shared<known_feature>(std::move(*known))
               : nullptr;
}

} // namespace gr::kernelsense
