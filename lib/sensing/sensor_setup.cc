#include "sensing/tracking_judge.h"
#include "stats/laws.h"

#include <gnuradio/kernelsense/sensing.h>

namespace gr::kernelsense {
namespace {

constexpr std::size_t most_templates = 64;

const char* kind_of(bool iq) { return iq ? "IQ" : "real"; }

void require_suited(const noise_source& noise, double sample_rate, bool iq)
{
    require(noise.samples->iq == iq,
            "the noise is {}, but this template or block is for {} samples", kind_of(!iq),
            kind_of(iq));
    const double rate = noise.sample_rate.value_or(sample_rate);
    require<unusable_noise>(
        same_rate(rate, sample_rate),
        "the noise was recorded at {:.10g} S/s, but the samples are at {:.10g} S/s: "
        "record both with the same settings",
        rate, sample_rate);
}

//! The usual window, or less if the input or all the templates' bursts are shorter. Noise after
//! a burst's end would only dilute it.
std::size_t shortened_window(const std::vector<signal_template>& templates,
                             const sensing_settings& settings)
{
    const auto usual = static_cast<double>(settings.window_size());
    double burst = templates.empty() ? usual : 0;
    for (const signal_template& t : templates) {
        burst = std::max(burst, t.burst ? *t.burst * settings.sample_rate : usual);
    }
    const double wanted = std::min<double>(burst, settings.input_size.value_or(usual));
    return settings.window > 0 || wanted >= usual
               ? settings.window_size()
               : fast_size_below(std::lround(std::max<double>(wanted, least_default_window)));
}

//! A default window grows to what the templates ask, as far as the input and the noise allow.
std::size_t window_for(const std::vector<signal_template>& templates, const noise_source& noise,
                       const sensing_settings& settings)
{
    constexpr std::size_t longest_default = most_noise_samples / least_noise_windows;
    const std::size_t usual = shortened_window(templates, settings);
    const double wanted = std::min<double>(
        { needs_of(templates).window * settings.sample_rate, longest_default,
          static_cast<double>(settings.input_size.value_or(longest_default)),
          static_cast<double>(noise.samples && noise.from == noise_source::origin::recording
                                  ? noise.samples->size() / least_noise_windows
                                  : longest_default) });
    return settings.window > 0 || wanted <= usual
               ? usual
               : std::max<std::size_t>(usual, fast_size_below(std::lround(wanted)));
}

//! Whitening would hide a transmitter that is in the recording, so a sensor that has no
//! recording seeks it there.
void require_unseen_in(const noise_recording& recording, const noise_model& recorded,
                       const std::vector<signal_template>& templates, sensing_settings settings)
{
    constexpr double pfa = 1e-4;
    constexpr double stray_share = 0.1; // of the windows: so few leave the whitening unharmed
    constexpr double significance = 0.01;
    constexpr std::size_t most_windows = 64;
    settings.calibration_effort = 0;
    settings.deep = false;
    noise_recording none(noise_source::automatic(), recording.through(), settings.sample_rate);
    noise_model only_spurs(none); // which a recording is there to name
    only_spurs.lines = recorded.lines;
    tracking_judge judge(templates, settings, none, only_spurs);
    const std::size_t count = std::min(recording.count(), most_windows);
    std::vector<decision> decisions;
    for (std::size_t i = 0; i < count; ++i) {
        judge(recording.window(i * recording.count() / count), pfa, decisions);
    }
    const auto is_seen = [](const decision& d) {
        return d.verdict == state::present && !d.pilot_only;
    };
    const auto seen = std::ranges::count_if(decisions, is_seen);
    require<unusable_noise>(binomial_tail(count, stray_share, seen) > significance,
                            "the noise recording holds the transmitter, in {} of {} windows: "
                            "record the noise with the transmitter off, or use none, with "
                            "\"auto\"",
                            seen, count);
}

} // namespace

sensor_setup::sensor_setup(std::vector<signal_template> templates, noise_source noise,
                           const sensing_settings& settings, bool iq)
    : d_templates(std::move(templates)), d_noise(std::move(noise)), d_settings(settings),
      d_iq(iq)
{
    settings.validate();
    sensing_settings settled = settings;
    d_window = settled.window = window_for(d_templates, d_noise, settings);
    require(d_templates.size() <= most_templates, "a sensor holds at most {} templates, not {}",
            most_templates, d_templates.size());
    for (const signal_template& t : d_templates) {
        t.validate();
        require(t.iq == iq, "the template was learned from {} samples, but these are {}",
                kind_of(t.iq), kind_of(iq));
        for (const feature_ptr& one : t.features) {
            one->require_usable(t, settings, d_templates.size());
        }
    }
    if (d_noise.samples) {
        require_suited(d_noise, settings.sample_rate, iq);
    }
    // Part of a channel may be watched with no template, for its level and shape alone.
    if ((!d_templates.empty() || settings.band) && !d_noise.is_awaited()) {
        const front_end through(settled, needs_of(d_templates), iq);
        require(
            through.is_coherent() || d_noise.from != noise_source::origin::automatic,
            "the {} method takes a receiver's colour for a signal, so it needs noise: give a "
            "recording with the transmitter off, \"stream\" if the band is quiet at first, or "
            "\"white\" for simulations",
            d_templates.empty() ? "" : name_of(d_templates[0].how()));
        // A site adds colour even to a receiver that has none.
        const bool has_colour =
            settings.site_noise && d_noise.from == noise_source::origin::white;
        noise_recording recording(has_colour ? noise_source::automatic() : d_noise, through,
                                  settings.sample_rate);
        const noise_model start(recording);
        d_judge = std::make_unique<tracking_judge>(d_templates, settled, recording, start);
        if (start.drifts && !start.white && !d_templates.empty()) {
            require_unseen_in(recording, start, d_templates, settled);
        }
    }
}

sensor_setup::sensor_setup(sensor_setup&&) noexcept = default;
sensor_setup& sensor_setup::operator=(sensor_setup&&) noexcept = default;
sensor_setup::~sensor_setup() = default;

bool sensor_setup::reads_only(std::size_t length, std::size_t hop) const
{
    const front_end_needs needs = needs_of(d_templates);
    return needs.frame == length && needs.hop == hop;
}

void sensor_setup::set_pfa(double pfa)
{
    require_pfa(pfa);
    d_settings.pfa = pfa;
}

double sensor_setup::sensitivity_db(bool faded) const
{
    return d_judge ? d_judge->sensitivity_db(d_settings.pfa, faded) : NAN;
}

void sensor_setup::restart_tracking()
{
    if (d_judge) {
        d_judge->restart();
    }
}

decision sensor_setup::judge(sample_view window)
{
    require(window.size == d_window && window.iq == d_iq, "a window is {} {} samples", d_window,
            kind_of(d_iq));
    return judge_each(window)[0];
}

std::vector<decision> sensor_setup::judge_each(sample_view windows)
{
    require(windows.size % d_window == 0 && windows.iq == d_iq,
            "expected whole windows of {} {} samples", d_window, kind_of(d_iq));
    std::vector<decision> decisions;
    decisions.reserve(windows.size / d_window);
    if (d_judge) {
        (*d_judge)(windows, d_settings.pfa, decisions);
    } else {
        decision d;
        d.reason = d_templates.empty() ? cause::no_template : cause::not_calibrated;
        decisions.resize(windows.size / d_window, d);
    }
    return decisions;
}

} // namespace gr::kernelsense
