#include "segment/feature_map.h"

#include "kernels/factor.h"

#include <Eigen/Eigenvalues>

namespace gr::kernelsense {

feature_map::feature_map(const kernel& k, const matrix<double>& landmarks, index_t most_rank)
    : d_landmarks(k, view_of(landmarks))
{
    // With K = FF', the much smaller F'F has the same eigenvalues.
    const matrix<double> factor =
        gram_factor(full_gram(k, view_of(landmarks)), landmarks.rows()).features;
    const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> spectrum(scatter(view_of(factor)));
    const doubles values = spectrum.eigenvalues();
    const index_t rank =
        std::clamp<index_t>((values > 1e-9 * values.maxCoeff()).count(), 1, most_rank);
    const matrix<double> axes = values.tail(rank).max(1e-300).inverse().matrix().asDiagonal() *
                                spectrum.eigenvectors().rightCols(rank).transpose();
    d_whitening.assign(view_of(row_products(view_of(axes), view_of(factor))));
}

matrix<double> feature_map::operator()(const matrix<double>& vectors) const
{
    return d_whitening.evaluate(view_of(d_landmarks.evaluate(view_of(vectors))));
}

} // namespace gr::kernelsense
