#include "kernels/tridiagonal.h"

#include <Eigen/Eigenvalues>

namespace gr::kernelsense {

tridiagonal tridiagonal::similar_to(const Eigen::MatrixXd& symmetric)
{
    const Eigen::Tridiagonalization<Eigen::MatrixXd> reduced(symmetric);
    return { vector_of(reduced.diagonal()), vector_of(reduced.subDiagonal()) };
}

double tridiagonal::top_eigenvalue(double bound) const
{
    const auto order = static_cast<double>(diagonal.size());
    double x = bound;
    for (int step = 0; step < 60; ++step) {
        Eigen::Array3d older = Eigen::Array3d::Zero(); // value, slope and curvature
        Eigen::Array3d p(1, 0, 0);
        for (std::size_t i = 0; i < diagonal.size(); ++i) {
            const double joint = i > 0 ? beside[i - 1] / bound : 0;
            const Eigen::Array3d next = (x - diagonal[i]) / bound * p - joint * joint * older +
                                        Eigen::Array3d(0, p[0], 2 * p[1]);
            const double rescale = std::abs(next[1]) < 1e-100 ? 1e100 : 1;
            older = p * rescale;
            p = next * rescale;
        }
        const double root = std::sqrt(
            std::max(0.0, (order - 1) * ((order - 1) * p[1] * p[1] - order * p[0] * p[2])));
        const double move = order * p[0] / (p[1] + root);
        if (!(move > 1e-15)) {
            break;
        }
        x -= move * bound;
    }
    return x;
}

double tridiagonal::bottom_eigenvalue(double top) const
{
    // The signs of the joints change no eigenvalue.
    return top - tridiagonal{ vector_of(top - array_of(diagonal)), beside }.top_eigenvalue(
                     1.001 * top);
}

column<double> tridiagonal::eigenvector(double value) const
{
    const auto last = static_cast<index_t>(diagonal.size()) - 1;
    column<double> v(last + 1);
    v[last] = 1;
    for (index_t i = last; i > 0; --i) {
        v[i - 1] = ((value - diagonal[i]) * v[i] - (i < last ? beside[i] * v[i + 1] : 0)) /
                   beside[i - 1];
    }
    return v.normalized();
}

double tridiagonal::log_determinant(double floor) const
{
    double pivot = std::max(diagonal[0], floor);
    double sum = std::log(pivot);
    for (std::size_t i = 1; i < diagonal.size(); ++i) {
        pivot = std::max(diagonal[i] - beside[i - 1] * beside[i - 1] / pivot, floor);
        sum += std::log(pivot);
    }
    return sum;
}

} // namespace gr::kernelsense
