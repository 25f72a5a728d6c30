#include "sensing/tracking_judge.h"

#include "base/parallel.h"

namespace gr::kernelsense {

tracking_judge::tracking_judge(const std::vector<signal_template>& templates,
                               const sensing_settings& settings, noise_recording& recording,
                               noise_model start)
    : d_settings(settings), d_window(settings.window_size()), d_first_model(std::move(start)),
      d_judge(templates, { settings, recording, d_first_model })
{
    d_scratch.push_back(std::make_unique<window_judge::scratch>(d_judge));
    restart();
}

void tracking_judge::restart()
{
    noise_model start = d_first_model;
    start.revision = d_tracker ? d_tracker->model().revision + 1 : 0;
    d_tracker.emplace(std::move(start), d_judge.transmitters(), d_judge.layout(), d_settings);
}

void tracking_judge::operator()(sample_view windows, double pfa,
                                std::vector<decision>& decisions)
{
    const std::size_t size = d_window;
    noise_tracker& tracker = *d_tracker;
    d_scratch.resize(std::max(d_scratch.size(), threads()));
    for (std::size_t done = 0; done < windows.size / size;) {
        const std::size_t count =
            threads() == 1 ? 1
                           : std::min(windows.size / size - done, tracker.windows_to_update());
        d_samples.resize(std::max(d_samples.size(), count));
        const std::size_t first = decisions.size();
        decisions.resize(first + count);
        const auto judge = [&](std::size_t i, std::size_t worker) {
            if (!d_scratch[worker]) {
                d_scratch[worker] = std::make_unique<window_judge::scratch>(d_judge);
            }
            d_samples[i].wants_slots = tracker.wants_slots(i);
            decisions[first + i] =
                d_judge(windows.slice((done + i) * size, size), tracker.model(), pfa,
                        *d_scratch[worker], &d_samples[i]);
        };
        count == 1 ? judge(0, 0) : in_parallel(count, judge);
        const bool was_starting = tracker.is_starting();
        for (std::size_t i = 0; i < count; ++i) {
            tracker.add(d_samples[i]);
        }
        if (was_starting) { // so that the spurs of the very first window are known in it
            judge(0, 0);
        }
        done += count;
    }
}

} // namespace gr::kernelsense
