#pragma once

#include "kernels/gram.h"
#include "kernels/lanczos.h"

namespace gr::kernelsense {

/*!
 * \brief Finds the principal direction of a set of frames in a kernel's feature space, and
 * compares it with a template's: Algorithm 1 of the KFTM paper.
 *
 * A direction is a weighted sum of mapped frames. The linear kernel needs no such detour, so
 * its direction is held as a single frame of weight one. The object is a workspace, so each
 * thread needs its own.
 */
template <class T>
class principal_direction
{
public:
    struct direction {
        matrix<T> frames;
        column<T> weights;
    };

    //! A weighted sum of degree-2 kernels, folded into one small matrix.
    struct quadratic_form {
        gram_columns<T> square{ kernel::linear() };
        column<T> linear;
        T constant = 0;
    };
    //! A template's direction, made ready to compare with. Threads may share one.
    struct reference : direction {
        quadratic_form folded;
    };

    principal_direction(const kernel& k, bool centered, bool iq);

    //! The unit direction of `frames`. Its weights are zero if the frames do not vary.
    direction find(rows_view<T> frames);
    reference prepare(direction learned) const;
    //! |rho|: the cosine between the template and the principal direction of `frames`.
    double similarity(const reference& learned, rows_view<T> frames);

private:
    bool is_quadratic() const
    {
        return d_kernel.kind() == kernel::family::polynomial && d_kernel.degree() == 2;
    }
    quadratic_form fold(rows_view<T> frames, const column<T>& weights) const;
    void evaluate(const quadratic_form& form, rows_view<T> frames, T* out);
    column<T> linear_direction(rows_view<T> frames);
    column<T> frame_weights(rows_view<T> frames);

    kernel d_kernel;
    bool d_centered;
    bool d_iq;
    gram_columns<T> d_columns;
    symmetric_gram<T> d_gram;
    lanczos<T> d_solver;
    matrix<T> d_block;
};

} // namespace gr::kernelsense
