#include "blocks/ports.h"
#include "blocks/stream_block.h"
#include "change/break_guard.h"

#include <gnuradio/io_signature.h>
#include <gnuradio/kernelsense/change_detector.h>
#include <gnuradio/kernelsense/messages.h>

#include <mutex>

namespace gr::kernelsense {
namespace {

class change_detector_impl : public change_detector, public stream_block
{
public:
    change_detector_impl(sliding_detector detector, std::size_t vlen, double sample_rate,
                         double settle)
        : gr::sync_block("change_detector", sample_port(false, vlen),
                         gr::io_signature::make(0, 1, vlen * sizeof(float))),
          stream_block({ "changes" }, vlen), d_vlen(vlen), d_guard(sample_rate, {}, settle),
          d_detector(std::move(detector))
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

private:
    void process(const stream_chunk& chunk, const std::vector<radio_mark>& marks,
                 gr_vector_void_star& output) override
    {
        if (!output.empty()) {
            std::copy_n(chunk.items, chunk.count * d_vlen, static_cast<float*>(output[0]));
        }
        for (change_event& event : watch(chunk, marks)) {
            const std::uint64_t item = event.detected_at;
            event.index *= hop();
            event.detected_at = (item + 1) * hop() - 1;
            event.length *= hop();
            event.time = d_guard.timeline.time_at(event.index);
            event.frequency = d_guard.timeline.frequency_at(event.index).value_or(NAN);
            publish("changes", to_pdu(event));
            if (!output.empty()) {
                add_item_tag(0, nitems_written(0) + item - chunk.first, keys::change(),
                             pmt::car(to_pdu(event)));
            }
        }
        constexpr double least_interval = 1000; // with no sample rate, a second is one vector
        status_when_due(samples_read(), std::max(d_guard.rate(), least_interval),
                        [this] { return counters(); });
    }

    std::vector<change_event> watch(const stream_chunk& chunk,
                                    const std::vector<radio_mark>& marks)
    {
        constexpr std::uint64_t furthest_place = 4096; // vectors before its detection
        const std::lock_guard lock(d_mutex);
        d_guard.timeline.forget_before((chunk.first - std::min(chunk.first, furthest_place)) *
                                       hop());
        for (const radio_mark& mark : marks) {
            d_guard.mark(mark);
        }
        const rows_view<float> vectors(chunk.items, chunk.count, d_vlen);
        std::vector<change_event> events;
        std::size_t done = 0;
        for (std::size_t i = 0; i < vectors.rows; ++i) {
            const std::uint64_t start = (chunk.first + i) * hop();
            const break_guard::verdict verdict = d_guard.check(start, start + hop());
            if (verdict == break_guard::verdict::keep) {
                continue;
            }
            d_detector.push(vectors.slice(done, i - done), events);
            verdict == break_guard::verdict::skip ? d_detector.skip(1) : d_detector.restart();
            done = verdict == break_guard::verdict::skip ? i + 1 : i;
        }
        d_detector.push(vectors.slice(done, vectors.rows - done), events);
        return events;
    }

    std::size_t d_vlen;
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
