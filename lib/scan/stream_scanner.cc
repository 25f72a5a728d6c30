#include "scan/frame_feed.h"
#include "scan/naming.h"
#include "scan/search.h"
#include "scan/tracks.h"

#include <hwy/cache_control.h>

namespace gr::kernelsense {
namespace {

constexpr index_t most_step = 256;    // rows between searches, which then stay in the cache
constexpr double step_time = 0.25;    // s: a slower stream is searched at about this interval
constexpr double long_time = 0.25;    // s: a longer transmission is reported while it is on
constexpr double long_rows = 64;      // unless it is too short to have been known to end
constexpr double longest_silence = 2; // s, within one keyed message
constexpr double shortest_gap = 64;   // samples: less is within a message, whatever its pulses
constexpr double floor_patience = 10; // s

index_t bins_for(const scan_settings& settings)
{
    require_sample_rate(settings.sample_rate);
    // More bins would part narrow channels better, but dilute a burst of microseconds.
    constexpr double widest_bin = 12.5e3; // Hz
    return settings.sample_rate > 1024 * widest_bin ? 2048 : 1024;
}

} // namespace

class stream_scanner::engine
{
public:
    engine(const scan_settings& settings, const std::vector<signal_template>& templates,
           bool iq)
        : d_plane(bins_for(settings), iq),
          d_row_rate(settings.sample_rate / d_plane.row_length()),
          d_step(std::clamp(power_of_two_from(step_time * d_row_rate / 2),
                            scan_plane::block_rows, most_step)),
          d_limits{ shortest_gap / d_plane.row_length(), longest_silence * d_row_rate },
          d_timeline(settings.sample_rate, settings.center_frequency, settings.settle),
          d_feed(d_plane.row_length(), iq),
          d_ladder(d_plane.bins(), per_row(settings.false_alarms_per_hour)), d_tracks(d_limits),
          d_namer(settings, templates, iq)
    {
        begin_stretch();
    }

    void set_false_alarms_per_hour(double rate)
    {
        d_ladder.set_false_alarms_per_row(per_row(rate));
    }

    void mark(const radio_mark& m)
    {
        d_timeline.mark(m);
        d_namer.mark(m);
        // Another tuning has another floor, and other signals.
        const cause why =
            m.index > 0 ? d_timeline.fault(m.index - 1, m.index + 1).kind : cause::none;
        if (why == cause::retune || why == cause::rate_change ||
            (m.index > 0 &&
             d_timeline.frequency_at(m.index - 1) != d_timeline.frequency_at(m.index) &&
             why != cause::none)) {
            d_retunes.push_back(m.index);
        }
    }

    void push(sample_view samples, std::vector<transmission>& found)
    {
        require(samples.iq == d_plane.iq(), "the scanner takes {} samples",
                d_plane.iq() ? "IQ" : "real");
        d_unjudged.clear();
        while (samples.size > 0) {
            for (; !d_retunes.empty() && d_retunes.front() <= d_position;
                 d_retunes.pop_front()) {
                end_stretch(found);
            }
            // A piece ends on the sample that completes a block of rows, so that a search knows
            // of the same samples however the stream is cut.
            const std::uint64_t piece = d_plane.row_length() * scan_plane::block_rows;
            const std::uint64_t held_back = d_feed.fade_length();
            const std::size_t count = std::min<std::uint64_t>(
                { samples.size, piece - (d_position - d_origin + piece - held_back) % piece,
                  d_retunes.empty() ? samples.size : d_retunes.front() - d_position });
            d_position += count;
            d_namer.push(samples.slice(0, count));
            d_feed.push(samples.slice(0, count),
                        [&](sample_view frame) { add_frame(frame, found); });
            samples = samples.slice(count, samples.size - count);
        }
        hwy::FlushStream(); // another thread may be the next to read the frames
    }

    void finish(std::vector<transmission>& found)
    {
        d_unjudged.clear();
        end_stretch(found);
    }

    const std::vector<std::pair<std::uint64_t, std::uint64_t>>& unjudged() const
    {
        return d_unjudged;
    }
    std::uint64_t settled() const { return d_settled; }
    sensing_counters counters() const
    {
        return { d_counted - d_lost, d_lost, d_timeline.samples_lost() };
    }

private:
    double per_row(double false_alarms_per_hour) const
    {
        require_false_alarms(false_alarms_per_hour);
        return false_alarms_per_hour / (3600 * d_row_rate);
    }

    std::uint64_t sample_at(double row) const
    {
        return std::min<std::uint64_t>(
            d_position, d_origin + std::llround(std::max(0.0, row) * d_plane.row_length()));
    }

    void begin_stretch()
    {
        d_origin = d_settled = d_position;
        d_frames = 0;
        d_plane.clear();
        d_search.emplace(d_plane, d_ladder,
                         std::max<double>(scan_plane::kept_rows, floor_patience * d_row_rate),
                         d_limits);
    }

    void count_until(std::uint64_t end, bool is_lost)
    {
        if (is_lost && end > d_counted) {
            d_lost += end - d_counted;
            if (d_unjudged.empty() || d_unjudged.back().second != d_counted) {
                d_unjudged.emplace_back(d_counted, end);
            }
            d_unjudged.back().second = end;
        }
        d_counted = std::max(d_counted, end);
    }

    void add_frame(sample_view frame, std::vector<transmission>& found)
    {
        const double middle = static_cast<double>(d_frames++) / 2;
        d_plane.add_frame(
            frame, d_timeline.fault(sample_at(middle - 0.5), sample_at(middle + 0.5)).empty());
        if (d_frames % 2 != 0) {
            return;
        }
        const index_t rows = d_plane.rows().end;
        count_until(sample_at(rows - 0.25), !d_plane.is_judged(rows - 1));
        // The first search waits for as many rows as the floor needs.
        if (rows > most_step && (rows - scan_plane::block_rows) % d_step == 0 && !d_is_ending) {
            search(false, found);
        }
    }

    void end_stretch(std::vector<transmission>& found)
    {
        d_is_ending = true;
        d_feed.finish([&](sample_view frame) { add_frame(frame, found); });
        d_is_ending = false;
        count_until(d_position, d_frames == 0 || !d_plane.is_judged(d_plane.rows().end - 1));
        if (d_frames > 0) {
            search(true, found);
        }
        begin_stretch();
    }

    void search(bool is_last, std::vector<transmission>& found)
    {
        d_tracks.add(d_search->advance(is_last));
        const auto searched = static_cast<double>(d_search->searched());
        for (track& t : d_tracks.take_ended(is_last ? INFINITY : searched)) {
            found.push_back(report(t, false));
        }
        double earliest = searched - scan_plane::kept_rows;
        double settled = searched;
        for (track& t : d_tracks.open()) {
            if (!t.announced &&
                searched - t.whole().start > std::max(long_rows, long_time * d_row_rate)) {
                t.announced = report(t, true);
                found.push_back(*t.announced);
            }
            settled = std::min(settled, t.whole().end);
            earliest = t.announced ? earliest : std::min(earliest, t.whole().start);
        }
        d_settled = sample_at(settled);
        d_timeline.forget_before(sample_at(earliest));
        d_namer.forget_before(sample_at(std::min(earliest, settled - scan_plane::kept_rows)));
    }

    //! By the radio's clock, which also counts the samples that an overflow lost.
    double duration_of(const transmission& t) const
    {
        constexpr double date_rounding = 1e-6; // s: a date in a double is little finer
        const double sample_rate = d_row_rate * d_plane.row_length();
        const double counted = t.length / sample_rate;
        const double clocked =
            d_timeline.time_at(t.start + t.length - 1) - t.time + 1 / sample_rate;
        return clocked > counted + date_rounding ? clocked : counted;
    }

    transmission report(const track& own, bool ongoing)
    {
        const burst& b = own.whole();
        const double bin_width = d_row_rate;
        // What is on when the stretch fades in or out was on to its very end.
        const double fade = 1.0 / frame_feed::fade_share + b.blind_time() / 4;
        transmission t = own.announced.value_or(transmission());
        if (!own.announced) {
            t.start = sample_at(b.start < fade ? 0 : b.start);
            t.time = d_timeline.time_at(t.start);
        }
        const std::uint64_t end =
            sample_at(b.end + fade) == d_position ? d_position : sample_at(b.end);
        t.length = std::max(end, t.start + 1) - t.start;
        t.duration = duration_of(t);
        const double tuning = d_timeline.frequency_at(end - 1).value_or(0);
        const double centre = (b.band.centre() - 0.5 - d_plane.dc_bin()) * bin_width;
        t.frequency = tuning + centre;
        t.bandwidth = b.band.width() * bin_width;
        t.snr_db = decibels(b.energy / ((b.end - b.start) * b.band.width()));
        if (!own.announced) {
            fingerprint looks = b.looks;
            looks.centre += tuning / bin_width;
            t.emitter = d_emitters.identify(looks);
        }
        if (std::string name = d_namer.name_of(t, centre); !name.empty()) {
            t.match = std::move(name);
        }
        t.ongoing = ongoing;
        return t;
    }

    scan_plane d_plane;
    double d_row_rate; //!< rows a second, which is also the Hz in a bin
    index_t d_step;
    patience_limits d_limits;
    radio_timeline d_timeline;
    frame_feed d_feed;
    box_ladder d_ladder;
    std::optional<plane_search> d_search; //!< of the stretch at one tuning
    track_list d_tracks;
    emitter_list d_emitters;
    transmission_namer d_namer;
    std::deque<std::uint64_t> d_retunes;
    std::uint64_t d_position = 0;
    std::uint64_t d_origin = 0; //!< of the stretch
    std::uint64_t d_frames = 0; //!< in it
    bool d_is_ending = false;
    std::uint64_t d_settled = 0;
    std::uint64_t d_counted = 0;
    std::uint64_t d_lost = 0;
    std::vector<std::pair<std::uint64_t, std::uint64_t>> d_unjudged;
};

stream_scanner::stream_scanner(const scan_settings& settings,
                               const std::vector<signal_template>& templates, bool iq)
    : d_engine(std::make_unique<engine>(settings, templates, iq))
{
}

stream_scanner::~stream_scanner() = default;

void stream_scanner::mark(const radio_mark& m) { d_engine->mark(m); }

void stream_scanner::push(sample_view samples, std::vector<transmission>& found)
{
    d_engine->push(samples, found);
}

void stream_scanner::finish(std::vector<transmission>& found) { d_engine->finish(found); }

void stream_scanner::set_false_alarms_per_hour(double rate)
{
    d_engine->set_false_alarms_per_hour(rate);
}

const std::vector<std::pair<std::uint64_t, std::uint64_t>>& stream_scanner::unjudged() const
{
    return d_engine->unjudged();
}

std::uint64_t stream_scanner::settled() const { return d_engine->settled(); }

sensing_counters stream_scanner::counters() const { return d_engine->counters(); }

} // namespace gr::kernelsense
