#include "change/regime.h"

#include "kernels/factor.h"
#include "stats/density_ratio.h"
#include "stats/linear_time.h"
#include "stats/one_class.h"
#include "stats/test_common.h"

namespace gr::kernelsense {
namespace {

constexpr index_t batch = 48;
// Steps are watched only for what is out of all proportion, so they need no share of the
// alarms.
constexpr double step_margin = 1.6;
constexpr index_t least_reference = 6;
constexpr index_t typical_reference = 24; // with fewer, the statistic is wilder than it will be

} // namespace

regime::regime(const change_settings& settings, rows_view<double> sample)
    : d_settings(settings), d_kernel(settings, sample),
      d_sums(view_length(settings), 2 * settings.window),
      d_step(is_one_of(settings.statistic, { test_statistic::kdr, test_statistic::kcd,
                                             test_statistic::mmd_linear_time })
                 ? 4
                 : 1),
      d_embedded(2 * view_length(settings) + 4 * batch, d_kernel.width()),
      d_packed(d_kernel.no_columns()), d_gram(batch, d_embedded.rows())
{
    sample = sample.slice(d_kernel.vectors_used(), sample.rows - d_kernel.vectors_used());
    const character found = character_of(sample);
    d_recent_spread = d_spread = found.spread;
    d_memory = found.memory;
    const double persistence = std::max(0.0, d_memory) / (1 - std::min(d_memory, 0.97));
    d_scales.push_back({ 0, alarm_threshold(1, 1) });
    const auto longest = static_cast<index_t>(settings.window);
    for (index_t window = std::min(longest, d_step == 1 ? 1 : 2 * d_step);;
         window = std::min(2 * window, longest)) {
        d_scales.push_back(
            { window,
              alarm_threshold(std::max(1.0, (0.7 * window + 0.3 + persistence) / d_step), 1) });
        if (window == longest) {
            break;
        }
    }
    set_run_length(settings.run_length);
    watch(sample, false, false);
}

void regime::set_run_length(double run_length)
{
    // Neighbouring scales often cross together, so they share less than a whole alarm each.
    const double sharing = 0.75 * d_scales.size() - 0.5;
    for (scale& s : d_scales) {
        s.threshold.set_steps_per_alarm(run_length * sharing / d_step);
    }
}

regime::character regime::character_of(rows_view<double> vectors)
{
    vectors = vectors.slice(vectors.rows - std::min<std::size_t>(vectors.rows, 512),
                            std::min<std::size_t>(vectors.rows, 512));
    matrix<double> embedded(vectors.rows, d_kernel.width());
    d_kernel.embed(vectors, embedded.data());
    matrix<double> gram = d_kernel.gram(view_of(embedded));
    center(gram);
    const double trace = gram.trace();
    return { trace / (vectors.rows - 1), trace > 0 ? gram.diagonal(1).sum() / trace : 0 };
}

bool regime::fits(rows_view<double> vectors)
{
    const character now = character_of(vectors);
    return now.spread <= 1.3 * d_recent_spread && now.spread >= 0.7 * d_recent_spread &&
           std::abs(now.memory - d_memory) < 0.25;
}

bool regime::learned_across_a_change(rows_view<double> later)
{
    if (d_memory < 0.15) {
        return false;
    }
    matrix<double> embedded(later.rows, d_kernel.width());
    d_kernel.embed(later, embedded.data());
    const bool calmer =
        steps_between(embedded.leftCols(later.cols)).mean() < 0.4 * d_kernel.usual_step();
    return (d_memory > 0.35 || calmer) && character_of(later).memory < 0.1;
}

void regime::clear_view()
{
    d_sums.clear();
    d_held = 0;
}

void regime::absorb_alarm()
{
    for (scale& s : d_scales) {
        if (s.value_at_alarm > s.threshold.value()) {
            s.threshold.observe(std::min(s.value_at_alarm, s.threshold.ceiling()));
        }
    }
}

std::optional<regime::alarm> regime::watch(rows_view<double> vectors, bool may_fire,
                                           bool on_trial)
{
    for (std::size_t first = 0; first < vectors.rows; first += batch) {
        const auto count = std::min<index_t>(batch, vectors.rows - first);
        const index_t past = d_sums.size();
        const bool is_full = d_held + count > d_embedded.rows();
        if (is_full) {
            d_embedded.topRows(past) = d_embedded.middleRows(d_held - past, past);
            d_held = past;
        }
        d_kernel.embed(vectors.slice(first, count), &d_embedded(d_held, 0));
        const rows_view<double> fresh = view_of(d_embedded).slice(d_held, count);
        // Packing afresh picks the kernel's origin, which a handful of vectors could misplace.
        const bool afresh = is_full || d_held < batch;
        d_kernel.pack(afresh ? view_of(d_embedded).slice(0, d_held + count) : fresh, d_packed,
                      afresh);
        d_kernel.evaluate(fresh, d_packed, d_held - past, d_gram);
        for (index_t i = 0; i < count; ++i) {
            d_sums.push(&d_gram(i, d_held));
            ++d_held;
            if (auto found =
                    step(view_of(d_embedded).slice(d_held - d_sums.size(), d_sums.size()),
                         may_fire, on_trial)) {
                found->row = first + i;
                return found;
            }
        }
    }
    return {};
}

std::optional<regime::alarm> regime::step(rows_view<double> in_view, bool may_fire,
                                          bool on_trial)
{
    const index_t size = d_sums.size();
    // What was learned from mostly equal vectors says nothing of the noise that follows them.
    if (++d_seen % d_step != 0 || (on_trial && d_kernel.mostly_equal())) {
        return {};
    }
    if (!on_trial && size >= typical_reference) {
        d_recent_spread +=
            (d_sums.spread(0) - d_recent_spread) * d_step / (8.0 * view_length(d_settings));
    }
    std::optional<alarm> found;
    for (scale& s : d_scales) {
        const index_t reference = size - s.window;
        s.value = -INFINITY;
        if (reference < std::max(d_step == 1 ? least_reference : typical_reference, s.window)) {
            continue;
        }
        s.value = value_of(s.window, in_view, on_trial);
        const double limit = s.threshold.with_margin(
            s.window == 0 ? step_margin : (on_trial ? 1.25 + 8.0 / reference : 1));
        if (may_fire && s.value > limit &&
            (!found || s.value / limit > found->statistic / found->threshold)) {
            found = { 0, 0, s.window, s.value, limit };
        }
    }
    if (found) {
        for (scale& s : d_scales) {
            s.value_at_alarm = s.value;
        }
        found->changed = likeliest_split(4 * found->window);
        found->window = std::max<index_t>(1, found->window);
        return found;
    }
    for (scale& s : d_scales) {
        if (!on_trial && std::isfinite(s.value) && size - s.window >= typical_reference) {
            s.threshold.observe(s.value);
        }
    }
    return {};
}

double regime::value_of(index_t window, rows_view<double> in_view, bool on_trial)
{
    const index_t size = d_sums.size();
    if (window == 0) {
        // The log gives even Cauchy steps a tail that can be learned.
        const double step =
            (matrix_of(in_view).row(size - 1) - matrix_of(in_view).row(size - 2))
                .head(d_kernel.dimensions())
                .norm();
        return on_trial ? -INFINITY : std::log1p(std::min(step / d_kernel.usual_step(), 1e30));
    }
    if (d_step > 1) {
        return fitted_statistic(in_view, window);
    }
    // In units of the reference's own spread, a new regime that is louder does not fire again.
    const double spread = std::max({ on_trial ? d_sums.spread(window) : 0, d_recent_spread,
                                     1e-12 * d_kernel.resolution() });
    return std::sqrt(d_sums.distance(window) * window * (size - window) / size / spread);
}

double regime::fitted_statistic(rows_view<double> in_view, index_t window)
{
    const index_t reference =
        std::min<index_t>(in_view.rows - window, std::max<index_t>(48, window));
    in_view = in_view.slice(in_view.rows - window - reference, window + reference);
    const matrix<double> gram = d_kernel.gram(in_view);
    const double spread = std::max(d_recent_spread, 1e-12 * d_kernel.resolution());
    if (d_settings.statistic == test_statistic::mmd_linear_time) {
        return linear_time_terms(pairs_in(gram), reference, window, true).mean() *
               std::sqrt(window) / spread;
    }
    splits s = splits::observed(reference, window);
    std::swap(s.first, s.second); // the ratio is that of the new to the old
    const double value = d_settings.statistic == test_statistic::kdr
                             ? density_ratio(gram)(s)[0]
                             : trimmed_mean_distance(gram, s, test_options().nu)[0] / spread;
    return std::sqrt(std::max(0.0, value) * window);
}

index_t regime::likeliest_split(index_t most) const
{
    index_t best = 1;
    double highest = -1;
    for (index_t window = 1; window <= std::min(most, d_sums.longest()); ++window) {
        const double evidence = d_sums.distance(window) * window * (d_sums.size() - window);
        if (evidence > highest) {
            std::tie(highest, best) = std::pair(evidence, window);
        }
    }
    return best;
}

} // namespace gr::kernelsense
