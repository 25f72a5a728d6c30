#include "evidence/frames/frame_detector.h"

#include "base/random.h"

namespace gr::kernelsense {
namespace {

//! A window like the noise's: white, or a block bootstrap of the recording.
void draw_window(const calibration& c, random_source& random, sample_buffer& window)
{
    if (c.noise.white) {
        const double deviation = std::sqrt(c.noise.power.value_or(1) / window.view().width());
        for (float& value : window.data) {
            value = static_cast<float>(deviation * random.normal());
        }
        return;
    }
    // Long blocks preserve slow changes in noise power, and short ones give windows that the
    // recording does not hold. So their number is drawn too.
    constexpr std::size_t most_blocks = 8;
    constexpr std::size_t shortest_block = 256;
    constexpr std::size_t unit = 32; // joins then fall between frames of the usual length
    const sample_view noise = c.recording.samples();
    const std::size_t most =
        std::clamp<std::size_t>(window.size() / shortest_block, 1, most_blocks);
    const std::size_t block =
        (window.size() / (1 + random.below(most)) + unit - 1) / unit * unit;
    for (std::size_t first = 0; first < window.size(); first += block) {
        const std::size_t count = std::min(block, window.size() - first);
        const sample_view part = noise.slice(random.below(noise.size - count + 1), count);
        std::copy_n(part.data, part.floats(), window.data.data() + first * part.width());
    }
}

//! Enough draws to see `pfa` a hundred times if seconds allow, and more if they are cheap.
std::size_t count_draws(double pfa, double nanoseconds_each)
{
    constexpr double usual_time = 1e9; // ns
    constexpr double most_time = 8e9;
    constexpr double fewest = 400;       // even if they take longer
    constexpr double false_alarms = 100; // which give pfa to 10%
    constexpr double usual_draws = 1e4;  // enough for the default pfa
    constexpr double most_for_pfa = 1e5; // beyond which the tail is extrapolated
    constexpr double most_cheap = 2e5;   // more would gain little
    const double for_pfa = std::clamp(false_alarms / pfa, usual_draws, most_for_pfa);
    const double cheap = std::min(usual_time / nanoseconds_each, most_cheap);
    return static_cast<std::size_t>(
        std::max(fewest, std::min(std::max(for_pfa, cheap), most_time / nanoseconds_each)));
}

} // namespace

frame_detector::frame_detector(const framing& cut, const calibration& c)
    : d_iq(c.layout().iq), d_floats(c.through().kept_samples() * (d_iq ? 2 : 1)),
      d_frame(cut.frame * (d_iq ? 2 : 1)), d_hop(std::min(cut.hop, cut.frame) * (d_iq ? 2 : 1)),
      d_count((d_floats - d_frame) / d_hop + 1)
{
}

tail_law frame_detector::null_law(const calibration& c) const
{
    constexpr double nanoseconds_to_draw_a_float = 5;
    constexpr std::size_t fewest_usable = 100;
    random_source random(c.settings.seed);
    sample_buffer window{ std::vector<float>(c.through().window() * (d_iq ? 2 : 1)), d_iq };
    front_end::scratch conditioning(c.through());
    const std::unique_ptr<scratch> space = make_scratch();
    std::vector<tail_law::draw> draws;
    for (std::size_t left = count_draws(c.settings.pfa,
                                        nanoseconds_to_draw_a_float * d_floats + nanoseconds());
         left > 0; --left) {
        draw_window(c, random, window);
        const conditioned_window drawn = c.through().condition(window.view(), conditioning);
        if (drawn.fault == cause::none) {
            draws.push_back({ score(drawn, c.noise, *space) });
        }
    }
    require<unusable_noise>(draws.size() >= fewest_usable,
                            "too much of the noise is silent, or holds NaN or infinity");
    tail_law law = tail_law::of_draws(std::move(draws));
    if (!c.noise.white) { // the recording's own error counts as variance
        law.widen(std::sqrt((c.noise.windows + 1) / (c.noise.windows - 1)));
    }
    return law;
}

} // namespace gr::kernelsense
