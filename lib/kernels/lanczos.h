#pragma once

#include "base/dense.h"

#include <functional>

namespace gr::kernelsense {

/*!
 * \brief The largest eigenvalue of a symmetric operator, and its unit eigenvector.
 *
 * Noise puts the top eigenvalues close together, where power iteration needs thousands of
 * steps and Lanczos' method a few dozen. The object keeps its workspace between solves.
 */
template <class T>
class lanczos
{
public:
    using linear_operator = std::function<void(const T* v, T* out)>;

    //! With `centered`, solves for HAH, where H removes the mean. Returns the eigenvalue.
    double solve(const linear_operator& apply, index_t size, bool centered = false);
    const column<T>& eigenvector() const { return d_vector; }

private:
    column<T> d_start;
    column<T> d_vector;
    std::vector<T> d_basis;
};

} // namespace gr::kernelsense
