#include "segment/cut_selection.h"

#include "kernels/gram.h"

#include <Eigen/Eigenvalues>

namespace gr::kernelsense {
namespace {

double variance_of(const matrix<double>& series)
{
    return (series.rowwise() - series.colwise().mean()).squaredNorm() / series.rows();
}

std::vector<double> penalty_ladder(double least, double most)
{
    constexpr std::size_t most_rungs = 64;
    constexpr double step = 1.3;
    std::vector<double> penalties{ least };
    while (penalties.back() < most && penalties.size() < most_rungs) {
        penalties.push_back(penalties.back() * step);
    }
    return penalties;
}

//! A bound on the gain of the best false cut in noise like these residuals.
double penalty_for(const matrix<double>& left, const cut_list& cuts, const cut_model& model)
{
    const index_t size = left.rows();
    const double fitted = (cuts.size() + 1.0) * (model.sloped ? 2 : 1) / size;
    const matrix<double> axes =
        Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd>(scatter(view_of(left)))
            .eigenvectors()
            .transpose();
    const matrix<double> turned = row_products(view_of(axes), view_of(left));
    const doubles energy = turned.rowwise().squaredNorm().array() + 1e-300;
    const auto correlation = [&](index_t lag) {
        return doubles(turned.leftCols(size - lag)
                           .cwiseProduct(turned.rightCols(size - lag))
                           .rowwise()
                           .sum()
                           .array() /
                       energy);
    };

    // The long-run variance along each axis, by an AR(2) fit, which also knows a season's swing
    // from a drift. Fitting segments hides some memory, and Kendall's correction puts it back.
    constexpr double most_memory = 0.95; // a higher correlation is taken for change
    constexpr double most_first = 0.999; // these two keep the fit stationary
    constexpr double most_partial = 0.9;
    constexpr double least_freedom = 0.1; // the share of the vectors that the fit leaves
    const doubles first = correlation(1).min(most_first).max(-most_first);
    const doubles partial =
        ((correlation(2) - first.square()) / (1 - first.square()) + 2 * fitted)
            .min(most_partial)
            .max(-most_partial);
    const doubles stretch = (1 + first) / (1 - first) * (1 + partial) / (1 - partial);
    doubles memory = (stretch - 1) / (stretch + 1);
    memory = (memory + (1 + 3 * memory.max(0)) * fitted).min(most_memory).max(0);
    const doubles variances =
        energy / (size * std::max(1 - 2 * fitted, least_freedom)) * (1 + memory) / (1 - memory);

    // A gain is chi-squared with these weights. This follows Laurent and Massart's tail bound.
    const double copies = model.sloped ? 2 : 1;
    constexpr double places_exponent = 1.4; // false cuts come singly and in pairs
    const double neg_log_p = places_exponent * std::log(size);
    // False cuts fall in the noisiest of the long segments. With memory, the bound has that
    // margin already.
    constexpr double little_memory = 0.3;
    constexpr double most_loudness = 1.5;
    double loudest = 1;
    for (std::size_t i = 0;
         i <= cuts.size() && !model.sloped && memory.maxCoeff() < little_memory; ++i) {
        const index_t start = i > 0 ? cuts[i - 1] : 0;
        const index_t length = (i < cuts.size() ? cuts[i] : size) - start;
        if (length >= size / 8) {
            loudest = std::max(loudest, left.middleRows(start, length).squaredNorm() / length *
                                            size / energy.sum());
        }
    }
    const double top = variances.maxCoeff();
    const double unseen = model.unseen_variance * ((1 + memory) / (1 - memory)).mean();
    return unseen +
           std::min(loudest, most_loudness) *
               (copies * variances.sum() +
                2 * std::sqrt(std::max(0.0, copies * variances.square().sum() - top * top) *
                              neg_log_p) +
                2 * top * neg_log_p);
}

} // namespace

line_fit::line_fit(const matrix<double>& series, index_t first, index_t end, bool sloped)
    : level(series.middleRows(first, end - first).colwise().mean()),
      slope(Eigen::RowVectorXd::Zero(series.cols())), middle((first + end - 1) / 2.0)
{
    if (sloped && end - first > 1) {
        const Eigen::RowVectorXd times =
            Eigen::RowVectorXd::LinSpaced(end - first, first - middle, middle - first);
        slope = times * series.middleRows(first, end - first) / times.squaredNorm();
    }
}

matrix<double> residuals(const matrix<double>& series, const cut_list& cuts, bool sloped)
{
    matrix<double> left = series;
    for (std::size_t i = 0; i <= cuts.size(); ++i) {
        const index_t first = i > 0 ? cuts[i - 1] : 0;
        const index_t end = i < cuts.size() ? cuts[i] : series.rows();
        const line_fit fit(series, first, end, sloped);
        for (index_t t = first; t < end; ++t) {
            left.row(t) -= fit.at(t);
        }
    }
    return left;
}

cut_list justified_cuts(segment_gain& gain, const matrix<double>& series,
                        const cut_model& model)
{
    const index_t size = series.rows();
    const double variance = variance_of(series) + model.unseen_variance;
    if (size < 4 || !(variance > 0)) {
        return {};
    }
    // Steps between neighbours show the noise without the changes, and no cut can cost less.
    const double roughness =
        (series.topRows(size - 1) - series.bottomRows(size - 1)).squaredNorm() / (2 * size) +
        model.unseen_variance;
    const std::vector<double> penalties = penalty_ladder(
        std::max({ model.least_penalty, 1.5 * roughness, 1e-3 * variance }), variance * size);
    std::vector<cut_list> found;
    double needed = 0;
    for (std::size_t i = 0; i < penalties.size(); ++i) {
        if (i == found.size()) {
            // Low penalties prune well, so are quick, and the answer is usually among them.
            const auto end = penalties.begin() + std::min(penalties.size(), 2 * i + 9);
            const auto more =
                cuts_by_penalty(gain, size, { penalties.begin() + i, end }, model.min_size);
            found.insert(found.end(), more.begin(), more.end());
        }
        if (found[i].empty()) {
            break;
        }
        if (static_cast<index_t>(found[i].size()) > size / 3) {
            continue;
        }
        if (i == 0 || needed == 0 || found[i] != found[i - 1]) {
            needed = penalty_for(residuals(series, found[i], model.sloped), found[i], model);
        }
        if (penalties[i] >= needed) {
            return found[i];
        }
    }
    return {};
}

std::optional<cut_list> corners(const matrix<double>& series, const cut_list& level_cuts,
                                index_t min_size)
{
    // A smooth series leaves almost no noise, so a corner must also matter beside its whole
    // swing.
    const double variance = variance_of(series);
    if (!(variance > 0)) {
        return {};
    }
    constexpr double least_share = 0.15;
    constexpr double tie = 0.05; // misfits this close count as equal
    const cut_model model{ true, std::max<index_t>(4, min_size),
                           least_share * variance / series.cols() * std::log(series.rows()) };
    cut_list found = justified_cuts(*line_gain(series, true), series, model);
    const auto misfit = [&](const cut_list& cuts, bool sloped) {
        return doubles(residuals(series, cuts, sloped).colwise().squaredNorm().array() +
                       1e-12 * variance);
    };
    const doubles by_lines = misfit(found, true);

    // Lines must beat levels that are given as many parameters.
    const auto parameters = std::min<index_t>(3 * found.size() / 2 + 1, series.rows() / 2 - 1);
    const doubles by_levels =
        misfit(cuts_by_count(*line_gain(series, false), series.rows(), parameters, 2), false);
    if (!(by_lines < (1 + tie) * by_levels).all() ||
        !(by_lines < (1 - tie) * by_levels).any()) {
        return {};
    }
    // And no column may hold true steps that the lines miss. On a staircase, slopes would help.
    const doubles by_steps = misfit(level_cuts, false);
    if ((by_steps < 0.5 * by_lines && by_steps < 1.5 * misfit(level_cuts, true)).any()) {
        return {};
    }
    return found;
}

void tame_outliers(matrix<double>& series)
{
    constexpr double four_deviations = 4.2; // in median steps of Gaussian noise
    const index_t size = series.rows();
    for (auto values : series.colwise()) {
        const doubles original = values;
        const double limit =
            four_deviations *
            quantile(doubles((original.tail(size - 1) - original.head(size - 1)).abs()), 0.5);
        for (index_t t = 0; t < size; ++t) {
            std::array<double, 5> around{};
            for (index_t k = 0; k < 5; ++k) {
                around[k] = original[std::clamp<index_t>(t + k - 2, 0, size - 1)];
            }
            const double median = quantile(around, 0.5);
            values[t] = std::clamp(original[t], median - limit, median + limit);
        }
    }
}

} // namespace gr::kernelsense
