#include "blocks/outbox.h"
#include "blocks/ports.h"
#include "blocks/radio_tags.h"
#include "blocks/roomy_input.h"
#include "change/break_guard.h"

#include <gnuradio/io_signature.h>
#include <gnuradio/kernelsense/change_detector.h>
#include <gnuradio/kernelsense/messages.h>

#include <mutex>

namespace gr::kernelsense {
namespace {

class change_detector_impl : public change_detector, public roomy_input<>
{
public:
    change_detector_impl(sliding_detector detector, std::size_t vlen, double sample_rate,
                         double settle)
        : gr::sync_block("change_detector", sample_port(false, vlen),
                         gr::io_signature::make(0, 1, vlen * sizeof(float))),
          roomy_input(vlen), d_vlen(vlen), d_outbox(*this, { "changes" }),
          d_guard(sample_rate, {}, settle), d_detector(std::move(detector))
    {
    }

    void set_run_length(double run_length) override
    {
        const std::lock_guard lock(d_mutex);
        d_detector.set_run_length(run_length);
    }

    sensing_counters counters() const override
    {
        const std::lock_guard lock(d_mutex);
        return { d_detector.judged(), d_detector.lost(), d_guard.timeline.samples_lost() };
    }

    int work(int count, gr_vector_const_void_star& input, gr_vector_void_star& output) override
    {
        const rows_view<float> vectors(static_cast<const float*>(input[0]), count, d_vlen);
        std::vector<change_event> events;
        d_outbox.attempt([&] { watch(vectors, events); });
        const std::uint64_t hop = d_tags.hop();
        for (change_event& event : events) {
            const std::uint64_t item = event.detected_at;
            event.index *= hop;
            event.detected_at = (item + 1) * hop - 1;
            event.length *= hop;
            event.time = d_guard.timeline.time_at(event.index);
            event.frequency = d_guard.timeline.frequency_at(event.index).value_or(NAN);
            d_outbox.publish("changes", to_pdu(event));
            if (!output.empty()) {
                add_item_tag(0, item, keys::change(), pmt::car(to_pdu(event)));
            }
        }
        if (!output.empty()) {
            std::copy_n(vectors.data, count * d_vlen, static_cast<float*>(output[0]));
        }

        constexpr std::uint64_t furthest_place = 4096; // vectors before its detection
        const std::uint64_t end = nitems_read(0) + count;
        d_guard.timeline.forget_before((end - std::min(end, furthest_place)) * hop);
        d_outbox.status_when_due(end * hop, std::max(d_guard.rate(), 1000.0),
                                 [this] { return counters(); });
        d_outbox.finish_work(count);
        return count;
    }

private:
    void watch(rows_view<float> vectors, std::vector<change_event>& events)
    {
        const std::lock_guard lock(d_mutex);
        for (const radio_mark& mark : d_tags.read(*this, vectors.rows)) {
            d_guard.mark(mark);
        }
        std::size_t done = 0;
        for (std::size_t i = 0; i < vectors.rows; ++i) {
            const std::uint64_t start = (nitems_read(0) + i) * d_tags.hop();
            const break_guard::verdict verdict = d_guard.check(start, start + d_tags.hop());
            if (verdict == break_guard::verdict::keep) {
                continue;
            }
            d_detector.push(vectors.slice(done, i - done), events);
            verdict == break_guard::verdict::skip ? d_detector.skip(1) : d_detector.restart();
            done = verdict == break_guard::verdict::skip ? i + 1 : i;
        }
        d_detector.push(vectors.slice(done, vectors.rows - done), events);
    }

    std::size_t d_vlen;
    outbox d_outbox;
    tag_reader d_tags;
    mutable std::mutex d_mutex;
    break_guard d_guard;
    sliding_detector d_detector;
};

} // namespace

change_detector::sptr change_detector::make(std::size_t vlen, const change_settings& settings,
                                            rows_view<double> reference, double sample_rate,
                                            double settle)
{
    sliding_detector detector(vlen, settings);
    if (reference.rows > 0) {
        detector.calibrate(reference);
    }
    return gnuradio::make_block_sptr<change_detector_impl>(std::move(detector), vlen,
                                                           sample_rate, settle);
}

} // namespace gr::kernelsense
