#include "base/require.h"
#include "base/whole_file.h"
#include "blocks/outbox.h"
#include "blocks/pdu.h"
#include "blocks/ports.h"
#include "blocks/radio_tags.h"

#include <gnuradio/kernelsense/event_recorder.h>

#include <nlohmann/json.hpp>

#include <deque>
#include <thread>

namespace gr::kernelsense {
namespace {

class event_recorder_impl : public event_recorder
{
public:
    event_recorder_impl(bool iq, std::filesystem::path folder, double sample_rate,
                        double before, double after, std::size_t most)
        : gr::sync_block("event_recorder", sample_port(iq), no_ports()), d_iq(iq),
          d_folder(std::move(folder)), d_left(most), d_outbox(*this, {}),
          d_timeline(sample_rate, {}, 0)
    {
        constexpr double lateness = 1; // seconds by which a message may trail its samples
        require(before >= 0 && after >= 0 &&
                    (before + after + lateness) * sample_rate <= 1 << 28,
                "before and after must be 0 or more, and with one more second hold at most "
                "2^28 samples");
        d_before = std::llround(before * sample_rate);
        d_after = std::llround(after * sample_rate);
        d_capacity = d_before + d_after + std::llround(std::max(lateness * sample_rate, 1e6));
        d_ring.resize(d_capacity * width());
        std::filesystem::create_directories(d_folder);
        message_port_register_in(pmt::intern("in"));
        set_msg_handler(pmt::intern("in"), [this](const pmt::pmt_t& message) {
            d_outbox.attempt([&] { expect(message); });
        });
        set_msg_handler(pmt::intern("system"),
                        [this](const pmt::pmt_t&) { d_producer_ended = true; });
    }

    void forecast(int noutput_items, gr_vector_int& required) override
    {
        required[0] = holding_back_forecast(*this, noutput_items);
    }

    int work(int count, gr_vector_const_void_star& input,
             gr_vector_void_star& /*output*/) override
    {
        // The last sample waits for the last event, which may still be on its way.
        const auto [available, ended] = input_state(*this);
        const bool last = ended && available == 1;
        if (last && !d_producer_ended && ++d_waits < 2000) {
            std::this_thread::sleep_for(std::chrono::milliseconds(1));
            return 0;
        }
        count = last ? 1 : std::min({ count, available - 1, 65536 });
        for (const radio_mark& mark : d_tags.read(*this, count)) {
            d_timeline.mark(mark);
        }
        const sample_view samples(static_cast<const float*>(input[0]), count, d_iq);
        const std::size_t until_wrap =
            std::min<std::size_t>(count, d_capacity - d_end % d_capacity) * width();
        std::copy_n(samples.data, until_wrap, d_ring.data() + d_end % d_capacity * width());
        std::copy(samples.data + until_wrap, samples.data + samples.floats(), d_ring.data());
        d_end += count;
        while (!d_events.empty() && d_events[0].place + d_after <= d_end) {
            save_first();
        }
        d_timeline.forget_before(oldest());
        return count;
    }

    bool stop() override
    {
        while (const pmt::pmt_t late = delete_head_nowait(pmt::intern("in"))) {
            d_outbox.attempt([&] { expect(late); });
        }
        while (!d_events.empty()) {
            save_first();
        }
        return true;
    }

private:
    struct event {
        std::uint64_t place;
        std::string description;
    };

    std::size_t width() const { return d_iq ? 2 : 1; }
    std::uint64_t oldest() const { return d_end - std::min<std::uint64_t>(d_end, d_capacity); }

    void expect(const pmt::pmt_t& message)
    {
        require(pmt::is_pdu(message), "an event is a PDU");
        const double place = number_of(
            pmt::dict_ref(pmt::car(message), keys::index(),
                          pmt::dict_ref(pmt::car(message), keys::start(), pmt::PMT_NIL)));
        require(place >= 0 && place < 1e19, "an event needs an index or a start");
        if (d_left > 0) {
            d_events.push_back({ static_cast<std::uint64_t>(place), to_json_line(message) });
            require(--d_left > 0,
                    "this is the last event that will be saved: raise `most` to save more");
        }
    }

    void save_first()
    {
        const event e = d_events.front();
        d_events.pop_front();
        d_outbox.attempt([&] {
            const std::uint64_t first =
                std::max(oldest(), e.place - std::min(e.place, d_before));
            const std::uint64_t end = std::min(d_end, e.place + d_after);
            require(first <= e.place && e.place <= end && first < end,
                    "the event at sample {} is no longer in memory, and is not saved", e.place);
            std::string data;
            for (std::uint64_t i = first; i < end;
                 i += std::min(end - i, d_capacity - i % d_capacity)) {
                data.append(reinterpret_cast<const char*>(&d_ring[i % d_capacity * width()]),
                            std::min(end - i, d_capacity - i % d_capacity) * width() *
                                sizeof(float));
            }
            std::string stem = (d_folder / fmt::format("event-{}", e.place)).string();
            while (std::filesystem::exists(stem + ".sigmf-data") ||
                   std::filesystem::exists(stem + ".sigmf-meta")) {
                stem = (d_folder / fmt::format("event-{}-{}", e.place, ++d_clashes)).string();
            }
            write_whole_file(stem + ".sigmf-data", data);
            write_whole_file(stem + ".sigmf-meta", metadata(e, first, end).dump(2));
        });
    }

    nlohmann::json metadata(const event& e, std::uint64_t first, std::uint64_t end) const
    {
        nlohmann::json captures = nlohmann::json::array();
        for (const std::uint64_t start : d_timeline.unbroken_stretches(first, end)) {
            nlohmann::json& capture =
                captures.emplace_back(nlohmann::json{ { "core:sample_start", start - first } });
            if (const auto frequency = d_timeline.frequency_at(start)) {
                capture["core:frequency"] = *frequency;
            }
        }
        return { { "global",
                   { { "core:datatype", d_iq ? "cf32_le" : "rf32_le" },
                     { "core:sample_rate", d_timeline.rate_at(e.place) },
                     { "core:version", "1.2.0" },
                     { "core:recorder", "gr-kernelsense" } } },
                 { "captures", captures },
                 { "annotations",
                   { { { "core:sample_start", e.place - first },
                       { "core:sample_count", end - e.place },
                       { "core:comment", e.description } } } } };
    }

    bool d_iq;
    std::filesystem::path d_folder;
    std::size_t d_left;
    outbox d_outbox;
    tag_reader d_tags;
    radio_timeline d_timeline;
    std::uint64_t d_before = 0;
    std::uint64_t d_after = 0;
    std::uint64_t d_capacity = 0;
    std::vector<float> d_ring;
    std::uint64_t d_end = 0;
    std::deque<event> d_events;
    bool d_producer_ended = false;
    int d_waits = 0;
    int d_clashes = 0;
};

} // namespace

event_recorder::sptr event_recorder::make(bool iq, const std::filesystem::path& folder,
                                          double sample_rate, double before, double after,
                                          std::size_t most)
{
    return gnuradio::make_block_sptr<event_recorder_impl>(iq, folder, sample_rate, before,
                                                          after, most);
}

} // namespace gr::kernelsense
