#include "sensing/shared_sensor.h"

namespace gr::kernelsense {
namespace {

sensor_setup calibrate(const shared_sensor::configuration& c, bool iq, std::string& refusal)
{
    try {
        return { c.templates, c.noise, c.settings, iq };
    } catch (const unusable_noise& error) {
        if (c.noise.from != noise_source::origin::stream) {
            throw;
        }
        refusal = error.what();
        return { c.templates, noise_source::stream(), c.settings, iq };
    }
}

} // namespace

shared_sensor::shared_sensor(sensor_setup setup)
    : d_sensor(std::move(setup)), d_pfa(d_sensor.setup().settings().pfa)
{
}

void shared_sensor::set_pfa(double pfa)
{
    require_pfa(pfa);
    d_pfa = pfa;
}

void shared_sensor::change(const std::function<void(configuration&)>& edit)
{
    const std::lock_guard lock(d_one_change_at_a_time);
    for (bool installed = false; !installed;) {
        bool iq = true;
        const configuration before = with([&](const stream_sensor& sensor) {
            const sensor_setup& now = sensor.setup();
            iq = now.iq();
            return configuration{ now.templates(), now.noise(), now.settings() };
        });
        configuration edited = before;
        edit(edited);
        std::string refusal;
        sensor_setup next = calibrate(edited, iq, refusal);
        // That a new rate or window needs new noise is no news.
        const bool is_news = edited.settings.sample_rate == before.settings.sample_rate &&
                             edited.settings.window == before.settings.window;
        installed = with([&](stream_sensor& sensor) {
            // A calibration from the stream may have ended meanwhile, and must not be undone.
            if (sensor.setup().noise().samples != before.noise.samples) {
                return false;
            }
            sensor.reconfigure(std::move(next));
            if (is_news && !refusal.empty()) {
                sensor.note_refusal(refusal);
            }
            return true;
        });
    }
}

} // namespace gr::kernelsense
