#include "base/require.h"
#include "blocks/outbox.h"
#include "blocks/pdu.h"
#include "blocks/ports.h"
#include "blocks/radio_tags.h"
#include "blocks/roomy_input.h"

#include <gnuradio/kernelsense/sweeper.h>

#include <mutex>

namespace gr::kernelsense {
namespace {

constexpr const char* no_answer = "the radio did not answer the retune";

class sweeper_impl : public sweeper, public roomy_input<>
{
public:
    sweeper_impl(const std::vector<channel>& channels, const sweep_settings& settings,
                 const band_judge::noise_lookup& noise)
        : gr::sync_block("sweeper", sample_port(true), no_ports()), d_settings(settings),
          d_stops(plan_tunings(channels, settings.sample_rate)),
          d_window(settings.window_size()), d_outbox(*this, { "decisions", "noise" }),
          d_timeline(settings.sample_rate, {}, 0), d_by_window(settings.windows)
    {
        require(!channels.empty(), "the band plan has no channel");
        require(d_window >= 64 && d_window <= longest_window,
                "window must be from 64 to {} samples, not {}", longest_window, d_window);
        require_settle(settings.settle);
        require(settings.patience > 0 && settings.patience <= 600,
                "patience must be from 0 to 600 s, not {}", settings.patience);
        for (const channel& c : channels) {
            d_channels.push_back({ c.name, c.frequency, c.width, {} });
        }
        if (noise) {
            d_judge.emplace(channels, settings, noise);
        }
        message_port_register_out(pmt::intern("command"));
    }

    double sensitivity_db(std::size_t channel, bool faded) override
    {
        const std::lock_guard lock(d_mutex);
        return d_judge ? d_judge->sensitivity_db(channel, faded) : NAN;
    }

    int work(int count, gr_vector_const_void_star& input,
             gr_vector_void_star& /*output*/) override
    {
        const std::uint64_t first = nitems_read(0);
        const sample_view samples(static_cast<const gr_complex*>(input[0]), count);
        d_outbox.attempt([&] {
            if (first == 0) {
                request(0);
            }
            for (const radio_mark& mark : d_tags.read(*this, count)) {
                note(mark);
            }
            collect(samples, first);
            if (!d_good_from &&
                first + count > d_asked_at + d_settings.patience * d_settings.sample_rate) {
                give_up(first + count);
            }
        });
        d_timeline.forget_before(first + count - d_partial.size());
        d_outbox.status_when_due(first + count, d_settings.sample_rate, [this] {
            return sensing_counters{ d_counters.judged, d_counters.lost,
                                     d_timeline.samples_lost() };
        });
        d_outbox.finish_work(d_ended ? INT_MAX : count);
        return d_ended ? WORK_DONE : count;
    }

private:
    std::uint64_t settling() const
    {
        return std::llround(d_settings.settle * d_settings.sample_rate);
    }

    void request(std::uint64_t now)
    {
        // UHD tags a retune only if asked to. Soapy logs an error for a key that it does not
        // know.
        pdu_builder command;
        command.add(pmt::intern("freq"), d_stops[d_stop].frequency);
        if (d_settings.tagged) {
            command.add(pmt::intern("tag"), true);
        }
        message_port_pub(pmt::intern("command"), command.dict());
        // What is waiting in the buffer was received before the command.
        d_asked_at =
            std::max<std::uint64_t>(now, nitems_read(0) + input_state(*this).available);
        d_good_from = d_settings.tagged ? std::nullopt : std::optional(d_asked_at + settling());
        d_excuse = no_answer;
        d_done = 0;
        d_partial.data.clear();
    }

    void note(const radio_mark& mark)
    {
        const std::optional<double> before = d_timeline.frequency_at(mark.index);
        d_timeline.mark(mark);
        if (!mark.frequency) {
            return;
        }
        if (std::abs(*mark.frequency - d_stops[d_stop].frequency) <=
            1e-3 * d_settings.sample_rate) {
            d_good_from = d_good_from.value_or(mark.index + settling());
        } else if (before && mark.frequency != before) {
            d_excuse = fmt::format("the radio tuned to {:.10g} Hz instead", *mark.frequency);
            d_good_from = d_settings.tagged ? std::nullopt : d_good_from;
        }
    }

    void collect(sample_view samples, std::uint64_t first)
    {
        const std::uint64_t end = first + samples.size;
        while (!d_ended && d_good_from && *d_good_from + d_partial.size() < end) {
            const std::uint64_t start = *d_good_from;
            const std::uint64_t from = start + d_partial.size();
            d_partial.append(
                samples.slice(from - first, std::min(end, start + d_window) - from));
            if (d_partial.size() == d_window) {
                d_good_from = start + d_window;
                take_window(start);
            }
        }
    }

    void take_window(std::uint64_t start)
    {
        decision d;
        d.reason = d_timeline.fault(start, start + d_window);
        if (d.reason.empty() && d_judge) {
            const std::lock_guard lock(d_mutex);
            d = d_judge->judge(d_stop, d_partial.view());
        } else if (d.reason.empty()) {
            const pmt::pmt_t tuned =
                pdu_builder().add(keys::frequency(), d_stops[d_stop].frequency).dict();
            d_outbox.publish("noise",
                             pmt::cons(tuned, pmt::init_c32vector(
                                                  d_window, reinterpret_cast<const gr_complex*>(
                                                                d_partial.data.data()))));
        }
        d_partial.data.clear();
        d_unanswered = 0;
        record(d, start);
        if (d_done == d_settings.windows) {
            move_on(start + d_window);
        }
    }

    void record(decision d, std::uint64_t start)
    {
        d.start = start;
        d.length = d_window;
        d.time = d_timeline.time_at(start);
        d.duration = d_window / d_settings.sample_rate;
        d.frequency = d_channels[d_stops[d_stop].channel].frequency;
        d_by_window[d_done++].push_back(std::move(d));
    }

    void give_up(std::uint64_t now)
    {
        constexpr int most_unanswered = 3;
        decision d;
        d.reason = d_excuse;
        d_unanswered = d_excuse == no_answer ? d_unanswered + 1 : 0;
        while (d_done < d_settings.windows) {
            record(d, now);
        }
        move_on(now);
        // A radio at the end of its range is silent too, so one that has answered is not given
        // up.
        if (d_unanswered >= std::min<int>(most_unanswered, d_stops.size()) && !d_has_answered) {
            d_ended = true;
            refuse("{} with an rx_freq tag: connect the sweeper's command port to the radio's, "
                   "or turn `tagged` off if it sends no tags",
                   no_answer);
        }
    }

    void move_on(std::uint64_t now)
    {
        d_has_answered |= d_unanswered == 0;
        const std::size_t channel = d_stops[d_stop].channel;
        d_stop = (d_stop + 1) % d_stops.size();
        if (d_stop == 0 || d_stops[d_stop].channel != channel) {
            for (std::vector<decision>& stops : d_by_window) {
                const decision d = band_judge::combine(std::exchange(stops, {}));
                ++(d.verdict == state::invalid ? d_counters.lost : d_counters.judged);
                if (d_judge) {
                    d_outbox.publish("decisions",
                                     fields_of(d)
                                         .add(keys::channel(), d_channels[channel].name)
                                         .add(keys::sweep(), d_sweep)
                                         .pdu());
                }
            }
        }
        d_ended = d_stop == 0 && ++d_sweep == d_settings.sweeps;
        if (!d_ended) {
            request(now);
        }
    }

    sweep_settings d_settings;
    std::vector<channel> d_channels;
    std::vector<tuning> d_stops;
    std::size_t d_window;
    outbox d_outbox;
    tag_reader d_tags;
    radio_timeline d_timeline;
    std::mutex d_mutex;
    std::optional<band_judge> d_judge;
    sensing_counters d_counters;

    std::uint64_t d_sweep = 0;
    std::size_t d_stop = 0;
    std::uint64_t d_asked_at = 0;
    std::optional<std::uint64_t> d_good_from; //!< the start of the next window, once tuned
    std::string d_excuse;
    sample_buffer d_partial{ {}, true };
    std::size_t d_done = 0;
    std::vector<std::vector<decision>> d_by_window; //!< from each stop of this channel
    int d_unanswered = 0;
    bool d_has_answered = false;
    bool d_ended = false;
};

} // namespace

sweeper::sptr sweeper::make(const std::vector<channel>& channels,
                            const sweep_settings& settings,
                            const band_judge::noise_lookup& noise)
{
    require(settings.windows >= 1 && settings.windows <= 100'000,
            "windows must be from 1 to 100000, not {}", settings.windows);
    return gnuradio::make_block_sptr<sweeper_impl>(channels, settings, noise);
}

} // namespace gr::kernelsense
