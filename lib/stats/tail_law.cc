#include "stats/tail_law.h"

#include "stats/laws.h"

#include <algorithm>
#include <cmath>

namespace gr::kernelsense {

double interpolate(const std::vector<double>& from, const std::vector<double>& to, double x)
{
    const auto i = std::upper_bound(from.begin() + 1, from.end() - 1, x) - from.begin();
    return to[i - 1] + (x - from[i - 1]) * (to[i] - to[i - 1]) / (from[i] - from[i - 1]);
}

tail_law tail_law::of_tail_points(const std::function<double(double)>& tail_point)
{
    // Knots 2% apart interpolate well, and so many of them reach a p of 1e-44.
    constexpr double first_neg_log_p = 1e-4;
    constexpr double spacing = 1.02;
    constexpr int knots = 700;
    tail_law law;
    law.d_statistics = law.d_neg_log_ps = {};
    for (int knot = 0; knot < knots; ++knot) {
        const double neg_log_p = first_neg_log_p * std::pow(spacing, knot);
        const double point = tail_point(std::exp(-neg_log_p));
        if (knot == 0 || point > law.d_statistics.back()) {
            law.d_statistics.push_back(point);
            law.d_neg_log_ps.push_back(neg_log_p);
        }
    }
    return law;
}

tail_law tail_law::of_draws(std::vector<draw> draws)
{
    std::ranges::sort(draws,
                      [](const draw& a, const draw& b) { return a.statistic < b.statistic; });
    const std::size_t count = draws.size();
    std::vector<double> above(count + 1);
    for (std::size_t i = count; i-- > 0;) {
        above[i] = above[i + 1] + draws[i].weight;
    }

    tail_law law;
    law.d_statistics = { draws[0].statistic };
    law.d_neg_log_ps = { 0 };
    constexpr double least_step = 0.01;    // of -log p between knots, to smooth the draws
    constexpr double relative_step = 0.04; // and more in the tail, where they are fewer
    constexpr std::size_t least_left = 30; // draws beyond the last knot, for its p to be steady
    constexpr double deepest = 30;         // beyond it, weighted draws are too sparse
    for (std::size_t i = 1; i + least_left <= count; ++i) {
        const double neg_log_p = -std::log((above[i] - draws[i].weight / 2) / above[0]);
        const double last = law.d_neg_log_ps.back();
        if (neg_log_p > deepest) {
            break;
        }
        if (neg_log_p - last >= least_step + relative_step * last &&
            draws[i].statistic > law.d_statistics.back()) {
            law.d_statistics.push_back(draws[i].statistic);
            law.d_neg_log_ps.push_back(neg_log_p);
        }
    }
    // The slope of the last two units of -log p is steadier than that of the last knot.
    const double end = law.d_neg_log_ps.back();
    const double run =
        end > 0 ? law.d_statistics.back() - law.statistic_at(std::max(end - 2, end / 2)) : 0;
    const double rise = end - std::max(end - 2, end / 2);
    law.d_statistics.push_back(law.d_statistics.back() + (run > 0 ? run : 1));
    law.d_neg_log_ps.push_back(end + (run > 0 ? rise : 1));
    return law;
}

tail_law tail_law::correcting(std::vector<double> neg_log_ps, double independent)
{
    constexpr double first_p = 0.3;        // the tail is tested from here down
    constexpr double p_ratio = 3;          // so that the tests are nearly independent
    constexpr double significance = 0.01;  // of each test
    constexpr double unseen_caution = 1.5; // stretches the tail beyond the recording
    std::sort(neg_log_ps.rbegin(), neg_log_ps.rend());
    const auto count = static_cast<double>(neg_log_ps.size());
    tail_law law;
    law.d_statistics = law.d_neg_log_ps = { 0 };
    bool contradicted = false;
    double stretch = 1;
    for (double p = first_p; p * independent >= 1; p /= p_ratio) {
        const double nominal = -std::log(p);
        const auto exceeding =
            std::ranges::count_if(neg_log_ps, [&](double s) { return s > nominal; });
        contradicted |=
            binomial_tail(independent, p, exceeding * independent / count) < significance;
        // Half a standard error up the ranks, since a heavy tail costs more than a light one.
        const double cautious = p * (1 - 0.5 / std::sqrt(p * independent));
        const double seen =
            std::max(nominal, neg_log_ps[static_cast<std::size_t>(cautious * count)]);
        law.d_statistics.push_back(
            std::max(seen, law.d_statistics.back() + nominal - law.d_neg_log_ps.back()));
        law.d_neg_log_ps.push_back(nominal);
        stretch = std::max(stretch, seen / nominal);
    }
    if (!contradicted) {
        return {};
    }
    law.d_statistics.push_back(law.d_statistics.back() + unseen_caution * stretch);
    law.d_neg_log_ps.push_back(law.d_neg_log_ps.back() + 1);
    return law;
}

double tail_law::neg_log_p(double statistic) const
{
    return std::max(0.0, interpolate(d_statistics, d_neg_log_ps, statistic));
}

double tail_law::statistic_at(double neg_log_p) const
{
    return interpolate(d_neg_log_ps, d_statistics, neg_log_p);
}

void tail_law::widen(double factor)
{
    const double median = statistic_at(std::log(2.0));
    for (double& statistic : d_statistics) {
        statistic = median + (statistic - median) * factor;
    }
}

} // namespace gr::kernelsense
