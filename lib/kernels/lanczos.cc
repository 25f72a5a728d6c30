#include "kernels/lanczos.h"

#include "kernels/tridiagonal.h"
#include "simd/simd.h"

#include <cmath>
#include <random>

namespace gr::kernelsense {

template <class T>
double lanczos<T>::solve(const linear_operator& apply, index_t size, bool centered)
{
    constexpr double tolerance = sizeof(T) == 4 ? 1e-5 : 1e-9;
    constexpr index_t most_steps = 500;
    if (d_start.size() != size) {
        // Near the constant vector, which is nearly the answer for a positive kernel.
        std::minstd_rand generator; // NOLINT(bugprone-random-generator-seed): repeatable
        d_start =
            column<T>::NullaryExpr(size, [&] { return T(1) + T(generator() % 4096) / 8192; });
    }
    d_vector = d_start.array() - (centered ? d_start.mean() : 0);
    double length = d_vector.norm();

    tridiagonal t;
    column<double> mixture = column<double>::Ones(1);
    double value = 0;
    double bound = 0;
    for (index_t step = 0; step < most_steps && length > 0; ++step) {
        d_basis.resize(std::max<std::size_t>(d_basis.size(), (step + 1) * size));
        Eigen::Map<column<T>> q(d_basis.data() + step * size, size);
        q = d_vector * static_cast<T>(1 / length);
        apply(q.data(), d_vector.data());

        const double joint = step > 0 ? length : 0;
        if (step > 0) {
            d_vector -= static_cast<T>(joint) * Eigen::Map<column<T>>(q.data() - size, size);
            t.beside.push_back(joint);
        }
        const T along = q.dot(d_vector);
        d_vector -= along * q;
        // Last, or rounding would let the constant direction back in, and it grows.
        if (centered) {
            d_vector.array() -= d_vector.mean();
        }
        t.diagonal.push_back(along);
        length = d_vector.norm();

        // Bordering a matrix cannot lift its top eigenvalue above that of this 2 by 2 one.
        bound = (bound + along) / 2 + std::hypot((bound - along) / 2, joint);
        if (step % 4 == 3 || (step < 12 && !centered) || length <= tolerance * bound) {
            bound = value = bound > 0 ? t.top_eigenvalue(bound) : 0;
            mixture = t.eigenvector(value);
            // Converging in a few steps shows a wide gap, across which the error is smaller.
            if (!(length * std::abs(mixture[step]) > (step < 5 ? 20 : 1) * tolerance * value)) {
                break;
            }
        }
    }
    if (value > 0) {
        const column<T>& weights = mixture.cast<T>();
        simd::combine_rows(rows_view<T>(d_basis.data(), weights.size(), size), weights.data(),
                           d_vector.data());
        d_vector.normalize();
    }
    return value;
}

template class lanczos<float>;
template class lanczos<double>;

} // namespace gr::kernelsense
