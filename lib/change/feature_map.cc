#include "change/feature_map.h"

#include "kernels/factor.h"

#include <Eigen/Eigenvalues>

namespace gr::kernelsense {

feature_map::feature_map(const kernel& k, const matrix<double>& landmarks, index_t most_rank)
    : d_landmarks(k, view_of(landmarks))
{
    const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> spectrum(
        full_gram(k, view_of(landmarks)));
    const doubles values = spectrum.eigenvalues();
    const index_t rank =
        std::clamp<index_t>((values > 1e-9 * values.maxCoeff()).count(), 1, most_rank);
    const matrix<double> whitening =
        values.tail(rank).max(1e-300).rsqrt().matrix().asDiagonal() *
        spectrum.eigenvectors().rightCols(rank).transpose();
    d_whitening.assign(view_of(whitening));
}

matrix<double> feature_map::operator()(const matrix<double>& vectors) const
{
    return d_whitening.evaluate(view_of(d_landmarks.evaluate(view_of(vectors))));
}

} // namespace gr::kernelsense
