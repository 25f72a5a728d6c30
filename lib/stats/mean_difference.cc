#include "stats/mean_difference.h"

namespace gr::kernelsense {

doubles mean_difference::operator()(const splits& s)
{
    if (s.blocks() != d_blocks) {
        d_blocks = s.blocks();
        if (d_form == given::gram && d_blocks == d_matrix.rows()) {
            d_by_block.assign(view_of(d_matrix));
        } else {
            const matrix<double> across = s.block_sums(d_matrix).transpose();
            d_by_block.assign(view_of(d_form == given::gram ? s.block_sums(across) : across));
        }
    }
    const doubles n1 = s.first * s.block_sizes();
    const doubles n2 = s.second * s.block_sizes();
    const matrix<double> weights =
        s.first.array().colwise() / n1 - s.second.array().colwise() / n2;
    const matrix<double> products = d_by_block.evaluate(view_of(weights));
    const doubles distance =
        products.cwiseProduct(d_form == given::gram ? weights : products).rowwise().sum();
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
