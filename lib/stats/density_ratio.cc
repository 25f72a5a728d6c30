#include "stats/density_ratio.h"

namespace gr::kernelsense {

density_ratio::density_ratio(const matrix<double>& gram)
{
    matrix<double> basis = spread_rows(view_of(gram), 100);
    basis.array() -= std::min(0.0, basis.minCoeff());
    // The floor keeps the ratio finite at a vector that no centre reaches.
    const matrix<float> scaled =
        (basis / std::max(basis.maxCoeff(), 1e-300)).cwiseMax(1e-12).cast<float>();
    d_by_center.assign(view_of(scaled));
    d_by_vector.assign(view_of(matrix<float>(scaled.transpose())));
}

doubles density_ratio::operator()(const splits& s, bool to_the_top)
{
    const int steps = to_the_top ? 20'000 : 25;
    const auto shares = [&](const matrix<double>& counts) {
        const matrix<double> each = s.by_vector(counts);
        return matrix<float>(
            (each.array().colwise() / each.rowwise().sum().array()).cast<float>());
    };
    const matrix<float> first = shares(s.first);
    const matrix<float> mass = d_by_center.evaluate(view_of(shares(s.second)));

    // With each kernel scaled to mean one over the second sample, this fits a mixture, by EM.
    matrix<float> mixture =
        matrix<float>::Constant(mass.rows(), mass.cols(), 1.0F / mass.cols());
    matrix<float> ratio;
    for (int step = 0;; ++step) {
        ratio = d_by_vector.evaluate(view_of(matrix<float>(mixture.cwiseQuotient(mass))));
        if (step == steps) {
            break;
        }
        const matrix<float> gradient =
            d_by_center.evaluate(view_of(matrix<float>(first.cwiseQuotient(ratio))))
                .cwiseQuotient(mass);
        if (to_the_top && gradient.maxCoeff() < 1 + 1e-5F) {
            break;
        }
        mixture = mixture.cwiseProduct(gradient).cwiseMax(1e-15F);
    }
    return (first.array() * ratio.array().log()).cast<double>().rowwise().sum();
}

} // namespace gr::kernelsense
