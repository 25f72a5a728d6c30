#include "stats/one_class.h"

#include "base/parallel.h"
#include "simd/simd.h"

namespace gr::kernelsense {
namespace {

/*!
 * Minimises a'Ka over weights that sum to one, with at most counts[i] / (nu n) on vector i, by
 * moving weight between two vectors at a time. Leaves Ka in `gradient`.
 */
column<double> svm_weights(const matrix<double>& gram, const column<double>& counts, double nu,
                           double tolerance, column<double>& gradient)
{
    const column<double> caps = counts / (nu * counts.sum());
    std::vector<index_t> members;
    for (index_t i = 0; i < counts.size(); ++i) {
        if (counts[i] > 0) {
            members.push_back(i);
        }
    }
    // The weight ends up on the vectors least like the rest, so it starts there.
    simd::combine_rows(view_of(gram), counts.data(), gradient.data());
    std::vector<index_t> order = members;
    std::ranges::stable_sort(order,
                             [&](index_t a, index_t b) { return gradient[a] < gradient[b]; });
    column<double> weights = column<double>::Zero(counts.size());
    double left = 1;
    for (const index_t i : order) {
        left -= weights[i] = std::min(left, caps[i]);
    }
    simd::combine_rows(view_of(gram), weights.data(), gradient.data());

    const double enough = tolerance * std::max(gram.diagonal().mean() - gram.row(0).mean(),
                                               1e-12 * gram.diagonal().mean());
    for (std::size_t step = 0; step < 200 * members.size(); ++step) {
        index_t up = -1;
        index_t down = -1;
        double lowest = INFINITY;
        double highest = -INFINITY;
        for (const index_t i : members) {
            if (gradient[i] < lowest && weights[i] < caps[i]) {
                lowest = gradient[up = i];
            }
            if (gradient[i] > highest && weights[i] > 0) {
                highest = gradient[down = i];
            }
        }
        if (!(highest - lowest > enough)) {
            break;
        }
        const double curvature =
            std::max(gram(up, up) + gram(down, down) - 2 * gram(up, down), 1e-300);
        const double move =
            std::min({ (highest - lowest) / curvature, caps[up] - weights[up], weights[down] });
        weights[up] = move < caps[up] - weights[up] ? weights[up] + move : caps[up];
        weights[down] -= move;
        gradient += move * (gram.row(up) - gram.row(down)).transpose();
    }
    return weights;
}

} // namespace

doubles trimmed_mean_distance(const matrix<double>& gram, const splits& s, double nu,
                              double tolerance)
{
    const matrix<double> first = s.by_vector(s.first);
    const matrix<double> second = s.by_vector(s.second);
    doubles distances(first.rows());
    in_parallel(first.rows(), [&](index_t row, std::size_t) {
        column<double> first_gradient(gram.rows());
        column<double> second_gradient(gram.rows());
        const column<double> difference =
            svm_weights(gram, first.row(row), nu, tolerance, first_gradient) -
            svm_weights(gram, second.row(row), nu, tolerance, second_gradient);
        distances[row] = std::max(0.0, difference.dot(first_gradient - second_gradient));
    });
    return distances;
}

} // namespace gr::kernelsense
