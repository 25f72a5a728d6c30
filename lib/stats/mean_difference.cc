#include "stats/mean_difference.h"

namespace gr::kernelsense {

doubles mean_difference::operator()(const splits& s)
{
    if (s.blocks() != d_blocks && (d_form == given::features || s.blocks() < d_matrix.rows())) {
        const matrix<double> across = s.block_sums(d_matrix).transpose();
        d_by_block = d_form == given::gram ? s.block_sums(across) : across;
    }
    d_blocks = s.blocks();
    if (s.first.rows() == 1 || d_form == given::features) {
        doubles exact = distances<double>(s);
        d_observed = exact[0];
        return exact;
    }
    // Single precision is twice as fast, and errs by far less than this.
    const double doubt = 1e-4 * (std::abs(d_observed) + d_matrix.diagonal().mean());
    doubles found = distances<float>(s);
    std::vector<index_t> close;
    for (index_t i = 0; i < found.size(); ++i) {
        if (!(std::abs(found[i] - d_observed) > doubt)) {
            close.push_back(i);
        }
    }
    if (!close.empty()) {
        found(close) = distances<double>({ s.edges, s.first(close, Eigen::indexing::all),
                                           s.second(close, Eigen::indexing::all) });
    }
    return found;
}

template <class T>
doubles mean_difference::distances(const splits& s) const
{
    const doubles n1 = s.first * s.block_sizes();
    const doubles n2 = s.second * s.block_sizes();
    const matrix<double> weights = s.first.array().colwise() * n1.inverse().eval() -
                                   s.second.array().colwise() * n2.inverse().eval();
    const doubles distance =
        d_form == given::gram
            ? quadratic_forms<T>(d_blocks == d_matrix.rows() ? d_matrix : d_by_block, weights)
            : doubles(
                  row_products(view_of(weights), view_of(d_by_block)).rowwise().squaredNorm());
    const doubles scale = n1 * n2 / (n1 + n2);
    if (!d_unbiased) {
        return scale * distance;
    }

    // The rows of a centred Gram matrix sum to zero, so one sum gives all three blocks of it.
    const column<double> diagonal = s.block_sums(d_matrix.diagonal());
    const doubles within = distance * scale.square();
    return scale * ((within - (s.first * diagonal).array()) / (n1 * (n1 - 1)) +
                    (within - (s.second * diagonal).array()) / (n2 * (n2 - 1)) +
                    2 * within / (n1 * n2));
}

} // namespace gr::kernelsense
