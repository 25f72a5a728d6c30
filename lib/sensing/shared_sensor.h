#pragma once

#include <gnuradio/kernelsense/sensing.h>

#include <atomic>
#include <functional>
#include <mutex>

namespace gr::kernelsense {

//! A stream_sensor that other threads may reconfigure while one feeds it.
class shared_sensor
{
public:
    struct configuration {
        std::vector<signal_template> templates;
        noise_source noise;
        sensing_settings settings;
    };

    explicit shared_sensor(sensor_setup setup);

    //! Runs `use` on the sensor, which no other thread touches meanwhile.
    template <class Use>
    auto with(Use use)
    {
        const std::lock_guard lock(d_mutex);
        d_sensor.set_pfa(d_pfa);
        return use(d_sensor);
    }

    /*!
     * \brief Calibrates the edited configuration in the caller's thread, while the stream goes
     * on.
     *
     * If that throws, nothing changes. Noise that came from the stream is never the reason: if
     * it no longer suits, the sensor takes new noise from the stream.
     */
    void change(const std::function<void(configuration&)>& edit);
    //! Returns at once, even while the sensor is busy.
    void set_pfa(double pfa);

private:
    std::mutex d_one_change_at_a_time;
    std::mutex d_mutex;
    stream_sensor d_sensor;
    std::atomic<double> d_pfa;
};

} // namespace gr::kernelsense
