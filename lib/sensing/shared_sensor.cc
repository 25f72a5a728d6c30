#include "sensing/shared_sensor.h"

namespace gr::kernelsense {
namespace {

sensor_setup calibrate(const shared_sensor::configuration& c, bool iq)
{
    try {
        return { c.templates, c.noise, c.settings, iq };
    } catch (const unusable_noise&) {
        if (c.noise.from != noise_source::origin::stream) {
            throw;
        }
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
        sensor_setup next = calibrate(edited, iq);
        installed = with([&](stream_sensor& sensor) {
            // A calibration from the stream may have ended meanwhile, and must not be undone.
            if (sensor.setup().noise().samples != before.noise.samples) {
                return false;
            }
            sensor.reconfigure(std::move(next));
            return true;
        });
    }
}

} // namespace gr::kernelsense
