#include "base/cut.h"
#include "change/break_guard.h"
#include "change/drift_watch.h"
#include "dsp/smoothing.h"
#include "dsp/spectrogram.h"

#include <deque>
#include <utility>

namespace gr::kernelsense {
namespace {

constexpr index_t bins = 128;
constexpr index_t ratio = 8; // of one level's spectra to the next's
constexpr std::size_t level_window = 16;
constexpr index_t remembered = 192;

} // namespace

//! One time scale: a detector on magnitude spectra, and the spectra to describe its events
//! with.
struct level {
    std::uint64_t span;  //!< samples in a spectrum
    index_t features;    //!< single frames are too rough for every bin to be worth its cost
    index_t after_alarm; //!< spectra to wait for, to measure a change
    sliding_detector detector;
    matrix<float> history = matrix<float>::Zero(remembered, bins); //!< a ring
    std::vector<std::uint64_t> starts = std::vector<std::uint64_t>(remembered);
    std::uint64_t count = 0;
    std::uint64_t fresh_from = 0; //!< the first spectrum since the last event
    matrix<float> batch{ 48, features };
    index_t batched = 0;
    std::deque<change_event> pending{};
    floats sum = floats::Zero(bins); //!< toward the next level's spectrum
    index_t summed = 0;

    matrix<float> spectra(std::uint64_t first, std::uint64_t end) const
    {
        matrix<float> rows(end - first, bins);
        for (std::uint64_t i = first; i < end; ++i) {
            rows.row(i - first) = history.row(i % remembered);
        }
        return rows;
    }
};

class spectrum_monitor::engine
{
public:
    engine(const monitor_settings& settings, bool iq)
        : guard(settings.sample_rate, settings.center_frequency, settings.settle),
          d_settings(settings), d_spectrum(bins, iq), d_partial{ {}, iq }, d_power(bins)
    {
        require(settings.least_change_db >= 0 && settings.least_change_db <= 60,
                "least_change_db must be from 0 to 60, not {}", settings.least_change_db);
        build();
    }

    void set_false_alarms_per_hour(double rate)
    {
        require_false_alarms(rate);
        d_settings.false_alarms_per_hour = rate;
        // An hour is far longer than most levels have seen, so their tails are extrapolated.
        constexpr double margin = 3;
        for (level& l : d_levels) {
            l.detector.set_run_length(std::clamp(
                margin * 3600 * guard.rate() / l.span / rate * d_levels.size(), 10.0, 1e18));
        }
    }

    void push(sample_view samples, std::vector<change_event>& events)
    {
        require(samples.iq == d_partial.iq, "the monitor takes {} samples",
                d_partial.iq ? "IQ" : "real");
        unjudged.clear();
        cut_into(d_spectrum.frame(), samples, d_partial, [&](sample_view frames) {
            for (std::size_t first = 0; first < frames.size; first += d_spectrum.frame()) {
                take_frame(frames.slice(first, d_spectrum.frame()), events);
            }
        });
        for (level& l : d_levels) {
            detect(l);
        }
        report(events, false);
    }

    void report(std::vector<change_event>& events, bool all)
    {
        // In the order of their detection, so that the way the stream was cut does not matter.
        for (;;) {
            level* next = nullptr;
            for (level& l : d_levels) {
                if (!l.pending.empty() && (next == nullptr || end_of(l) < end_of(*next))) {
                    next = &l;
                }
            }
            if (next == nullptr ||
                (!all && next->count <= next->pending[0].detected_at + next->after_alarm)) {
                return;
            }
            describe(*next, events);
            next->pending.pop_front();
        }
    }

    std::uint64_t watched() const
    {
        return d_watched_before + (d_levels.empty() ? 0 : d_levels[0].detector.watched());
    }

    break_guard guard;
    std::uint64_t judged = 0;
    std::uint64_t lost = 0;
    std::vector<std::pair<std::uint64_t, std::uint64_t>> unjudged;

private:
    void build()
    {
        d_watched_before = watched();
        d_levels.clear();
        // Up to spectra of about a second. Slower changes are the drift watch's.
        for (std::uint64_t span = d_spectrum.frame();
             d_levels.empty() || (span <= 1.1 * guard.rate() && d_levels.size() < 9);
             span *= ratio) {
            const index_t features = std::min<index_t>(bins, 16 << (2 * d_levels.size()));
            const auto after_alarm = static_cast<index_t>(32 * d_spectrum.frame() / span);
            d_levels.push_back(
                { span, features, after_alarm,
                  sliding_detector(features,
                                   { level_window, test_statistic::mmd, 1e6, {}, true }) });
        }
        d_drift.emplace(d_levels.back().span / guard.rate());
        set_false_alarms_per_hour(d_settings.false_alarms_per_hour);
    }

    void take_frame(sample_view frame, std::vector<change_event>& events)
    {
        const std::uint64_t start = std::exchange(d_next_sample, d_next_sample + frame.size);
        const break_guard::verdict verdict = guard.check(start, d_next_sample);
        if (verdict == break_guard::verdict::restart) {
            for (level& l : d_levels) {
                detect(l);
            }
            report(events, true);
            build();
        }
        d_spectrum.power(frame, d_power.data());
        if (verdict == break_guard::verdict::skip || !std::isfinite(d_power.sum())) {
            ++lost;
            if (unjudged.empty() || unjudged.back().second != start) {
                unjudged.emplace_back(start, start);
            }
            unjudged.back().second = d_next_sample;
            return;
        }
        ++judged;
        feed(start, events);
        if (d_levels[0].batched == d_levels[0].batch.rows()) {
            for (level& l : d_levels) {
                detect(l);
            }
            report(events, false);
            guard.timeline.forget_before(
                d_next_sample -
                std::min<std::uint64_t>(d_next_sample, d_levels.back().span *
                                                           (remembered + d_drift->period())));
        }
    }

    //! Hands d_power to the first level, and each full sum of a level to the next.
    void feed(std::uint64_t start, std::vector<change_event>& events)
    {
        for (level& l : d_levels) {
            l.history.row(l.count % remembered) = d_power;
            l.starts[l.count++ % remembered] = start;
            l.batch.row(l.batched++) = group_means(d_power, l.features).sqrt();
            if (&l == &d_levels.back()) {
                return watch_drift(events);
            }
            l.sum += d_power;
            if (++l.summed < ratio) {
                return;
            }
            start = l.starts[(l.count - ratio) % remembered];
            d_power = l.sum / ratio;
            l.sum = 0;
            l.summed = 0;
        }
    }

    static void detect(level& l)
    {
        std::vector<change_event> found;
        l.detector.push(view_of(l.batch).slice(0, l.batched), found);
        l.pending.insert(l.pending.end(), found.begin(), found.end());
        l.batched = 0;
    }

    static std::uint64_t end_of(const level& l)
    {
        return l.starts[l.pending[0].detected_at % remembered] + l.span;
    }

    void describe(level& l, std::vector<change_event>& events)
    {
        change_event event = l.pending[0];
        const std::uint64_t end = std::min(l.count, event.detected_at + l.after_alarm + 1);
        const std::uint64_t first =
            std::max(std::exchange(l.fresh_from, event.detected_at + 1),
                     event.index - std::min<std::uint64_t>(event.index, 64));
        const matrix<float> before = l.spectra(std::min(first, event.index - 1), event.index);
        const auto bands_in = [&](std::uint64_t from, std::uint64_t to, double sigmas) {
            return changed_bands(
                spectrum_pair::of(view_of(before), view_of(l.spectra(from, to))), sigmas,
                d_settings.least_change_db);
        };
        // The first changed spectrum may be only partly changed, or be all of a short burst.
        event.bands = bands_in(std::min(event.index + 1, end - 1), end, 5);
        if (event.bands.empty()) {
            event.bands = bands_in(event.index, event.detected_at + 1, 2);
        }
        if (event.bands.empty()) {
            return;
        } // with long averages, a mere drift is significant
        event.detected_at = end_of(l) - 1;
        event.index = l.starts[event.index % remembered];
        event.length *= l.span;
        // The other levels see the same change, sooner or later.
        if (!d_last || d_last->span == l.span ||
            d_last->detected_at + 2 * l.span < event.index) {
            d_last = { event.detected_at, l.span };
            d_drift->reset();
            publish(std::move(event), events);
        }
    }

    void watch_drift(std::vector<change_event>& events)
    {
        for (level& l : d_levels) {
            detect(l);
        }
        report(events, false);
        change_event event;
        event.bands = d_drift->push(d_power);
        if (!event.bands.empty()) {
            event.length = d_drift->period() * d_levels.back().span;
            event.index = d_next_sample - event.length;
            event.detected_at = d_next_sample - 1;
            d_last = { event.detected_at, event.length };
            publish(std::move(event), events);
        }
    }

    void publish(change_event event, std::vector<change_event>& events) const
    {
        event.time = guard.timeline.time_at(event.index);
        event.frequency = guard.timeline.frequency_at(event.index).value_or(NAN);
        const double width = guard.timeline.rate_at(event.index) / d_spectrum.frame();
        const double lowest = (std::isnan(event.frequency) ? 0 : event.frequency) -
                              width * (d_partial.iq ? bins + 1 : 1) / 2;
        for (band_change& band : event.bands) {
            // The first bin straddles the edge of the band.
            band = { lowest + std::max(band.low, 0.5) * width, lowest + band.high * width,
                     band.change_db };
        }
        events.push_back(std::move(event));
    }

    struct reported {
        std::uint64_t detected_at;
        std::uint64_t span;
    };

    monitor_settings d_settings;
    frame_psd d_spectrum;
    sample_buffer d_partial;
    floats d_power;
    std::uint64_t d_next_sample = 0;
    std::uint64_t d_watched_before = 0; //!< at earlier tunings
    std::vector<level> d_levels;
    std::optional<drift_watch> d_drift;
    std::optional<reported> d_last;
};

spectrum_monitor::spectrum_monitor(const monitor_settings& settings, bool iq)
    : d_engine(std::make_unique<engine>(settings, iq))
{
}
spectrum_monitor::~spectrum_monitor() = default;
void spectrum_monitor::mark(const radio_mark& m) { d_engine->guard.mark(m); }
void spectrum_monitor::push(sample_view samples, std::vector<change_event>& events)
{
    d_engine->push(samples, events);
}
void spectrum_monitor::finish(std::vector<change_event>& events)
{
    d_engine->report(events, true);
}
void spectrum_monitor::set_false_alarms_per_hour(double rate)
{
    d_engine->set_false_alarms_per_hour(rate);
}
const std::vector<std::pair<std::uint64_t, std::uint64_t>>& spectrum_monitor::unjudged() const
{
    return d_engine->unjudged;
}
std::uint64_t spectrum_monitor::judged() const { return d_engine->judged; }
std::uint64_t spectrum_monitor::lost() const { return d_engine->lost; }
std::uint64_t spectrum_monitor::watched() const { return d_engine->watched(); }
std::optional<std::uint64_t> spectrum_monitor::samples_lost() const
{
    return d_engine->guard.timeline.samples_lost();
}

} // namespace gr::kernelsense
