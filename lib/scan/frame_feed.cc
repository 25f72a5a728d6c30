#include "scan/frame_feed.h"

#include "dsp/fourier.h"
#include "dsp/sample_sums.h"

namespace gr::kernelsense {

frame_feed::frame_feed(index_t length, bool iq) : d_length(length), d_held{ {}, iq } {}

void frame_feed::pad(index_t count, bool at_start)
{
    const sample_view held = d_held.view();
    const auto width = static_cast<index_t>(held.width());
    const auto fade = static_cast<index_t>(fade_length());
    const Eigen::Array2f mean = sample_mean(held);
    const floats ramp = hann_window(2 * fade, false).head(fade);
    for (index_t i = 0; i < fade * width; ++i) {
        const index_t place = at_start ? i : static_cast<index_t>(held.floats()) - 1 - i;
        const float level = mean[place % width];
        d_held.data[place] = level + ramp[i / width] * (d_held.data[place] - level);
    }
    const floats padding = mean.head(width).replicate(count, 1);
    d_held.data.insert(at_start ? d_held.data.begin() : d_held.data.end(), padding.begin(),
                       padding.end());
}

void frame_feed::take_held(const taker& take)
{
    take(d_held.view().slice(0, d_length));
    ++d_frames;
    d_held.data.erase(d_held.data.begin(),
                      d_held.data.begin() + d_length / 2 * d_held.view().width());
}

void frame_feed::push(sample_view samples, const taker& take)
{
    const std::size_t hop = d_length / 2;
    const std::size_t needed = d_length + fade_length();
    std::size_t next = 0; // the first sample that is not held
    while (next < d_held.size() || next == 0) {
        const std::size_t count =
            std::min(samples.size - next, needed - std::min(needed, d_held.size()));
        d_held.append(samples.slice(next, count));
        next += count;
        if (d_held.size() < needed) {
            return;
        }
        if (d_frames == 0) {
            pad(static_cast<index_t>(hop), true);
        }
        take_held(take);
        if (d_frames == 1) {
            take_held(take);
        }
    }
    // The rest of the frames lie wholly in these samples.
    for (next -= d_held.size(); next + needed <= samples.size; next += hop, ++d_frames) {
        take(samples.slice(next, d_length));
    }
    d_held.data.clear();
    d_held.append(samples.slice(next, samples.size - next));
}

void frame_feed::finish(const taker& take)
{
    if (d_frames > 0) {
        const std::size_t hop = d_length / 2;
        std::size_t left = (d_held.size() + hop - 1) / hop;
        left += (d_frames + left) % 2;
        pad(static_cast<index_t>((left + 1) * hop - d_held.size()), false);
        for (; left > 0; --left) {
            take_held(take);
        }
    }
    d_held.data.clear();
    d_frames = 0;
}

} // namespace gr::kernelsense
