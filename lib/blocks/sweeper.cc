#include "blocks/pdu.h"
#include "blocks/ports.h"
#include "blocks/stream_block.h"
#include "survey/sweep_controller.h"

#include <gnuradio/kernelsense/sweeper.h>

namespace gr::kernelsense {
namespace {

class sweeper_impl : public sweeper, public stream_block
{
public:
    sweeper_impl(const std::vector<channel>& channels, const sweep_settings& settings,
                 const band_judge::noise_lookup& noise)
        : gr::sync_block("sweeper", sample_port(true), no_ports()),
          stream_block({ "decisions", "noise" }), d_settings(settings),
          d_controller(channels, settings, noise,
                       { [this](auto... given) { return retune(given...); },
                         [this](const auto&... given) { decide(given...); },
                         [this](auto... given) { record_noise(given...); } })
    {
        message_port_register_out(pmt::intern("command"));
    }

    double sensitivity_db(std::size_t channel, bool faded) override
    {
        return d_controller.sensitivity_db(channel, faded);
    }

private:
    void process(const stream_chunk& chunk, const std::vector<radio_mark>& marks,
                 gr_vector_void_star& /*output*/) override
    {
        if (chunk.follows_restart) {
            d_controller.repeat_retune();
        }
        d_controller.push({ chunk.items, chunk.count, true }, marks);
        status_when_due(samples_read(), d_settings.sample_rate,
                        [this] { return d_controller.counters(); });
    }

    bool has_ended() const override { return d_controller.has_ended(); }

    std::uint64_t retune(double frequency)
    {
        // UHD tags a retune only if asked to. Soapy logs an error for a key it does not know.
        pdu_builder command;
        command.add(pmt::intern("freq"), frequency);
        if (d_settings.tagged) {
            command.add(pmt::intern("tag"), true);
        }
        message_port_pub(pmt::intern("command"), command.dict());
        return d_input.arrived();
    }

    void decide(const decision& d, const std::string& channel, std::uint64_t sweep)
    {
        publish("decisions",
                fields_of(d).add(keys::channel(), channel).add(keys::sweep(), sweep).pdu());
    }

    void record_noise(double frequency, sample_view window)
    {
        publish("noise",
                pmt::cons(pdu_builder().add(keys::frequency(), frequency).dict(),
                          pmt::init_c32vector(
                              window.size, reinterpret_cast<const gr_complex*>(window.data))));
    }

    sweep_settings d_settings;
    sweep_controller d_controller;
};

} // namespace

sweeper::sptr sweeper::make(const std::vector<channel>& channels,
                            const sweep_settings& settings,
                            const band_judge::noise_lookup& noise)
{
    return gnuradio::make_block_sptr<sweeper_impl>(channels, settings, noise);
}

} // namespace gr::kernelsense
