#include "base/parallel.h"
#include "sensing/window_judge.h"

#include <gnuradio/kernelsense/sensing.h>

namespace gr::kernelsense {
namespace {

const char* kind_of(bool iq) { return iq ? "IQ" : "real"; }

void validate(const sensing_settings& s)
{
    require_sample_rate(s.sample_rate);
    require(s.window_size() >= 64 && s.window_size() <= longest_window,
            "window must be from 64 to {} samples, not {}", longest_window, s.window_size());
    require(s.pfa >= 1e-12 && s.pfa < 1, "pfa must be at least 1e-12 and under 1, not {}",
            s.pfa);
    require(s.max_offset.value_or(0) >= 0 && s.max_offset.value_or(0) <= s.sample_rate / 2,
            "max_offset must be from 0 to half the sample rate ({:.10g} Hz), not {}",
            s.sample_rate / 2, s.max_offset.value_or(0));
    require(std::isfinite(s.center_frequency.value_or(0) + s.channel_offset +
                          (s.band ? s.band->first + s.band->second : 0)),
            "frequencies must be finite");
    require_settle(s.settle);
}

void validate(const signal_template& t, const sensing_settings& s, bool iq, bool alone)
{
    t.validate();
    require(t.iq == iq, "the template was learned from {} samples, but these are {}",
            kind_of(t.iq), kind_of(iq));
    if (t.how == method::spectral) {
        return;
    }
    const std::string how = name_of(t.how);
    require(same_rate(t.sample_rate, s.sample_rate),
            "a {} template works only at the rate it was learned at, {:.10g} S/s, not at "
            "{:.10g} S/s: resample, or learn a spectral one",
            how, t.sample_rate, s.sample_rate);
    require(alone && !s.band && s.channel_offset == 0 && !s.site_noise,
            "several templates, channel_offset, band and site_noise need the spectral method, "
            "not {}",
            how);
    const std::size_t least = std::max<std::size_t>(2, 64 / t.frame + 1) * t.hop + t.frame;
    require(s.window_size() >= least,
            "window must be at least {} samples for this template's frames, not {}", least,
            s.window_size());
}

} // namespace

std::string name_of(state s)
{
    constexpr const char* names[] = { "absent", "present", "other", "invalid" };
    return names[static_cast<int>(s)];
}

noise_source noise_source::recording(sample_view samples, std::optional<double> sample_rate)
{
    auto copy = std::make_shared<sample_buffer>();
    copy->append(samples);
    return { origin::recording, std::move(copy), sample_rate };
}

std::size_t sensing_settings::window_size() const
{
    return window > 0
               ? window
               : fast_size_below(std::lround(std::clamp(4e-3 * sample_rate, 2048.0, 1e6)));
}

sensor_setup::sensor_setup(std::vector<signal_template> templates, noise_source noise,
                           const sensing_settings& settings, bool iq)
    : d_templates(std::move(templates)), d_noise(std::move(noise)), d_settings(settings),
      d_iq(iq)
{
    validate(settings);
    d_window = settings.window_size();
    require(d_templates.size() <= 64, "a sensor holds at most 64 templates, not {}",
            d_templates.size());
    for (const signal_template& t : d_templates) {
        validate(t, settings, iq, d_templates.size() == 1);
    }
    if (d_noise.samples) {
        require(d_noise.samples->iq == iq,
                "the noise is {}, but this template or block is for {} samples", kind_of(!iq),
                kind_of(iq));
        const double rate = d_noise.sample_rate.value_or(settings.sample_rate);
        require(same_rate(rate, settings.sample_rate),
                "the noise was recorded at {:.10g} S/s, but the samples are at {:.10g} S/s: "
                "record both with the same settings",
                rate, settings.sample_rate);
    }
    // Part of a channel may be watched with no template, for its level and shape alone.
    if ((!d_templates.empty() || settings.band) &&
        d_noise.from != noise_source::origin::stream) {
        d_judge = std::make_unique<window_judge>(d_templates, d_noise, d_settings, iq);
    }
}

sensor_setup::sensor_setup(sensor_setup&&) noexcept = default;
sensor_setup& sensor_setup::operator=(sensor_setup&&) noexcept = default;
sensor_setup::~sensor_setup() = default;

double sensor_setup::sensitivity_db(bool faded)
{
    return d_judge ? d_judge->sensitivity_db(faded) : NAN;
}

decision sensor_setup::judge(sample_view window)
{
    require(window.size == d_window && window.iq == d_iq, "a window is {} {} samples", d_window,
            kind_of(d_iq));
    if (d_judge) {
        return (*d_judge)(window);
    }
    decision d;
    d.reason = d_templates.empty() ? "no template" : "not calibrated";
    return d;
}

std::vector<decision> sensor_setup::judge_each(sample_view windows)
{
    require(windows.size % d_window == 0 && windows.iq == d_iq,
            "expected whole windows of {} {} samples", d_window, kind_of(d_iq));
    require(threads() == 1 || d_noise.samples ||
                d_noise.from != noise_source::origin::recording,
            "further threads need the noise that forget_noise() freed");
    std::vector<decision> decisions(windows.size / d_window);
    d_deputies.resize(std::max(d_deputies.size(), threads()));
    in_parallel(decisions.size(), [&](std::size_t i, std::size_t worker) {
        const sample_view window = windows.slice(i * d_window, d_window);
        if (worker == 0 || !d_judge) {
            decisions[i] = judge(window);
            return;
        }
        std::unique_ptr<window_judge>& deputy = d_deputies[worker];
        if (!deputy) {
            deputy = std::make_unique<window_judge>(d_templates, d_noise, d_settings, d_iq,
                                                    d_judge.get());
        }
        decisions[i] = (*deputy)(window);
    });
    return decisions;
}

} // namespace gr::kernelsense
