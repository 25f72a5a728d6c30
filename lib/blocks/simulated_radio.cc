#include "blocks/pdu.h"
#include "blocks/ports.h"
#include "blocks/radio_tags.h"
#include "simulation/scene_synthesizer.h"

#include <gnuradio/kernelsense/simulated_radio.h>

#include <mutex>

namespace gr::kernelsense {
namespace {

class simulated_radio_impl : public simulated_radio
{
public:
    simulated_radio_impl(const radio_scene& scene, double sample_rate, double frequency)
        : gr::sync_block("simulated_radio", no_ports(), sample_port(true)), d_scene(scene),
          d_synthesizer(scene), d_random(scene.seed)
    {
        set_samp_rate(sample_rate);
        set_center_freq(frequency);
        message_port_register_in(pmt::intern("command"));
        set_msg_handler(pmt::intern("command"),
                        [this](const pmt::pmt_t& command) { obey(command); });
    }

    void set_center_freq(double frequency) override { retune(frequency, true); }

    void set_samp_rate(double sample_rate) override
    {
        require(sample_rate >= 1 && sample_rate <= 1e12,
                "sample_rate must be from 1 to 1e12, not {}", sample_rate);
        const std::lock_guard lock(d_mutex);
        d_time_base = now();
        d_counted = 0;
        d_sample_rate = sample_rate;
        d_stale = d_tag_now = true;
    }

    void set_gain(double gain_db) override
    {
        const std::lock_guard lock(d_mutex);
        d_gain = static_cast<float>(std::pow(10, gain_db / 20));
    }

    void set_antenna_connected(bool connected) override
    {
        const std::lock_guard lock(d_mutex);
        d_scene.antenna = connected;
        d_stale = true;
    }

    int work(int count, gr_vector_const_void_star& /*input*/,
             gr_vector_void_star& output) override
    {
        const std::lock_guard lock(d_mutex);
        // Until it has settled, the old frequency goes on: the tag is ahead of the true switch.
        if (d_stale && d_settling == 0) {
            d_synthesizer.tune(d_frequency, d_sample_rate, d_scene.antenna, ++d_tunings);
            d_random = random_source(d_scene.seed + (d_tunings << 32));
            d_until_overflow = next_overflow();
            d_left = 0;
            d_stale = false;
        }
        if (d_until_overflow == 0) {
            d_counted += 1000 + d_random.below(20'000);
            d_until_overflow = next_overflow();
            d_left = 0;
            d_tag_now = true;
        }
        if (std::exchange(d_tag_now, false)) {
            const double seconds = std::floor(now());
            for (const gr::tag_t& tag :
                 tags_of({ nitems_written(0),
                           { { static_cast<std::uint64_t>(seconds), now() - seconds } },
                           d_sample_rate,
                           d_frequency })) {
                add_item_tag(0, tag);
            }
        }
        if (d_left == 0) {
            const auto block = d_synthesizer.next(now());
            d_next = block.data();
            d_left = block.size();
        }
        const std::uint64_t made =
            std::min({ static_cast<std::uint64_t>(count), d_left, d_until_overflow,
                       d_settling > 0 ? d_settling : d_left });
        Eigen::Map<floats>(static_cast<float*>(output[0]), 2 * made) =
            array_of(sample_view(d_next, made)) * d_gain;
        d_next += made;
        d_left -= made;
        d_until_overflow -= made;
        d_settling -= std::min(d_settling, made);
        d_counted += made;
        return static_cast<int>(made);
    }

private:
    double now() const { return d_time_base + d_counted / d_sample_rate; }

    std::uint64_t next_overflow()
    {
        return d_scene.overflow_interval > 0
                   ? 1 + std::llround(std::min(1e18, d_random.mean_exponential(1) *
                                                         d_scene.overflow_interval *
                                                         d_sample_rate))
                   : UINT64_MAX;
    }

    void retune(double frequency, bool with_tag)
    {
        require(std::isfinite(frequency), "the frequency must be finite");
        const std::lock_guard lock(d_mutex);
        d_frequency = frequency;
        d_settling = d_tunings > 0 ? std::llround(d_scene.settle * d_sample_rate) : 0;
        d_stale = true;
        d_tag_now |= with_tag;
    }

    void obey(pmt::pmt_t command)
    {
        if (!d_scene.obeys) {
            return;
        }
        try {
            if (!pmt::is_dict(command)) {
                command = pmt::dict_add(pmt::make_dict(), pmt::car(command), pmt::cdr(command));
            }
            const auto given = [&](const char* key) {
                return number_of(pmt::dict_ref(command, pmt::intern(key), pmt::PMT_NIL));
            };
            if (!std::isnan(given("rate"))) {
                set_samp_rate(given("rate"));
            }
            if (!std::isnan(given("gain"))) {
                set_gain(given("gain"));
            }
            if (!std::isnan(given("freq"))) {
                retune(given("freq"), false);
            }
            const std::lock_guard lock(d_mutex);
            d_tag_now |= pmt::dict_has_key(command, pmt::intern("tag"));
        } catch (const std::exception& error) {
            d_logger->d_logger->error("ignoring a command: {}", error.what());
        }
    }

    std::mutex d_mutex;
    radio_scene d_scene;
    scene_synthesizer d_synthesizer;
    random_source d_random;
    double d_sample_rate = 1;
    double d_frequency = 0;
    float d_gain = 1;
    bool d_stale = true;
    bool d_tag_now = true;
    double d_time_base = 0;
    std::uint64_t d_counted = 0; //!< samples since d_time_base, sent or dropped
    std::uint64_t d_tunings = 0;
    std::uint64_t d_settling = 0;
    std::uint64_t d_until_overflow = UINT64_MAX;
    const std::complex<float>* d_next = nullptr;
    std::uint64_t d_left = 0;
};

} // namespace

simulated_radio::sptr simulated_radio::make(const radio_scene& scene, double sample_rate,
                                            double center_frequency)
{
    return gnuradio::make_block_sptr<simulated_radio_impl>(scene, sample_rate,
                                                           center_frequency);
}

} // namespace gr::kernelsense
