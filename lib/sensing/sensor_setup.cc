#include "base/parallel.h"
#include "sensing/window_judge.h"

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

} // namespace

struct sensor_setup::calibrated {
    calibrated(const std::vector<signal_template>& templates, const sensing_settings& settings,
               noise_recording& recording)
        : noise(recording), judge(templates, { settings, recording, noise }), scratch(1)
    {
        scratch[0] = std::make_unique<window_judge::scratch>(judge);
    }

    noise_model noise;
    const window_judge judge;
    std::vector<std::unique_ptr<window_judge::scratch>> scratch; //!< for each thread
};

sensor_setup::sensor_setup(std::vector<signal_template> templates, noise_source noise,
                           const sensing_settings& settings, bool iq)
    : d_templates(std::move(templates)), d_noise(std::move(noise)), d_settings(settings),
      d_iq(iq)
{
    settings.validate();
    d_window = settings.window_size();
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
        const front_end through(settings, needs_of(d_templates), iq);
        noise_recording recording(d_noise, through, settings.sample_rate);
        d_calibrated = std::make_unique<calibrated>(d_templates, settings, recording);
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
    return d_calibrated ? d_calibrated->judge.sensitivity_db(d_settings.pfa, faded) : NAN;
}

decision sensor_setup::judge(sample_view window, std::size_t worker)
{
    if (!d_calibrated) {
        decision d;
        d.reason = d_templates.empty() ? cause::no_template : cause::not_calibrated;
        return d;
    }
    auto& [noise, judge, scratch] = *d_calibrated;
    if (!scratch[worker]) {
        scratch[worker] = std::make_unique<window_judge::scratch>(judge);
    }
    return judge(window, noise, d_settings.pfa, *scratch[worker]);
}

decision sensor_setup::judge(sample_view window)
{
    require(window.size == d_window && window.iq == d_iq, "a window is {} {} samples", d_window,
            kind_of(d_iq));
    return judge(window, 0);
}

std::vector<decision> sensor_setup::judge_each(sample_view windows)
{
    require(windows.size % d_window == 0 && windows.iq == d_iq,
            "expected whole windows of {} {} samples", d_window, kind_of(d_iq));
    if (d_calibrated && d_calibrated->scratch.size() < threads()) {
        d_calibrated->scratch.resize(threads());
    }
    std::vector<decision> decisions(windows.size / d_window);
    in_parallel(decisions.size(), [&](std::size_t i, std::size_t worker) {
        decisions[i] = judge(windows.slice(i * d_window, d_window), worker);
    });
    return decisions;
}

} // namespace gr::kernelsense
