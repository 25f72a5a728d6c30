#include "kernels/principal_direction.h"

#include <cmath>

namespace gr::kernelsense {

template <class T>
principal_direction<T>::principal_direction(const kernel& k, bool centered, bool iq)
    : d_kernel(k), d_centered(centered), d_iq(iq), d_columns(k, {}, iq)
{
}

template <class T>
typename principal_direction<T>::quadratic_form
principal_direction<T>::fold(rows_view<T> frames, const column<T>& weights) const
{
    const auto offset = static_cast<T>(d_kernel.offset());
    quadratic_form form;
    form.square.assign(view_of(scatter(frames, weights, d_iq)));
    form.linear.setZero(frames.cols);
    if (!d_iq) {
        simd::combine_rows(frames, weights.data(), form.linear.data());
        form.linear *= 2 * offset;
    }
    form.constant = weights.sum() * (d_iq ? offset : offset * offset);
    return form;
}

template <class T>
void principal_direction<T>::evaluate(const quadratic_form& form, rows_view<T> frames, T* out)
{
    d_block.resize(frames.rows, frames.cols);
    form.square.evaluate(frames, d_block.data(), frames.cols);
    simd::row_dots(view_of(d_block), form.linear.data(), frames, out);
    column<T>::Map(out, frames.rows).array() += form.constant;
}

template <class T>
column<T> principal_direction<T>::linear_direction(rows_view<T> frames)
{
    if (d_centered) {
        d_block = matrix_of(frames).rowwise() - matrix_of(frames).colwise().mean();
        frames = view_of(d_block);
    }
    const matrix<T> covariance = scatter(frames, {}, d_iq);
    const double value = d_solver.solve(
        [&](const T* v, T* out) { simd::combine_rows(view_of(covariance), v, out); },
        covariance.rows());
    return d_solver.eigenvector() * T(value > 0 ? 1 : 0);
}

template <class T>
column<T> principal_direction<T>::frame_weights(rows_view<T> frames)
{
    double value = 0;
    // Folding costs time linear in the number of frames, so it wins once they are many.
    if (is_quadratic() && frames.rows * (d_iq ? 2 : 1) > (d_centered ? 56 : 14) * frames.cols) {
        value = d_solver.solve(
            [&](const T* v, T* out) {
                evaluate(fold(frames, column<T>::Map(v, frames.rows)), frames, out);
            },
            frames.rows, d_centered);
    } else {
        d_columns.assign(frames);
        d_gram.assign(d_columns, frames);
        value = d_solver.solve([&](const T* v, T* out) { d_gram.apply(v, out); }, frames.rows,
                               d_centered);
    }
    return d_solver.eigenvector() * static_cast<T>(value > 0 ? 1 / std::sqrt(value) : 0);
}

template <class T>
typename principal_direction<T>::direction principal_direction<T>::find(rows_view<T> frames)
{
    if (d_kernel.kind() == kernel::family::linear) {
        return { linear_direction(frames).transpose(), column<T>::Ones(1) };
    }
    return { matrix_of(frames), frame_weights(frames) };
}

template <class T>
typename principal_direction<T>::reference
principal_direction<T>::prepare(direction learned) const
{
    quadratic_form folded =
        is_quadratic() ? fold(view_of(learned.frames), learned.weights) : quadratic_form();
    return { std::move(learned), std::move(folded) };
}

template <class T>
double principal_direction<T>::similarity(const reference& learned, rows_view<T> frames)
{
    const rows_view<T> training = view_of(learned.frames);
    if (d_kernel.kind() == kernel::family::linear) {
        const column<T> found = linear_direction(frames);
        return std::hypot(learned.frames.row(0).dot(found),
                          d_iq ? quarter_turn(training).row(0).dot(found) : 0);
    }
    // Centred weights sum to zero on both sides, so the cross matrix needs no centring.
    const column<T> weights = frame_weights(frames);
    column<T> projections(frames.rows);
    if (is_quadratic()) {
        evaluate(learned.folded, frames, projections.data());
        return std::abs(weights.dot(projections));
    }
    constexpr std::size_t block = 24;
    const std::size_t stride = (frames.rows + 15) / 16 * 16;
    d_block.resize(block, stride);
    double sum = 0;
    for (std::size_t first = 0; first < training.rows; first += block) {
        const std::size_t count = std::min(block, training.rows - first);
        d_columns.evaluate(training.slice(first, count), d_block.data(), stride);
        simd::combine_rows(rows_view<T>(d_block.data(), count, frames.rows, stride),
                           learned.weights.data() + first, projections.data());
        sum += weights.dot(projections);
    }
    return std::abs(sum);
}

template class principal_direction<float>;
template class principal_direction<double>;

double kftm_similarity(const kernel& k, rows_view<double> training, rows_view<double> received,
                       bool centered, bool iq)
{
    require_vectors(training, "training", centered ? 2 : 1);
    require_vectors(received, "received", centered ? 2 : 1);
    require(training.cols == received.cols,
            "training and received frames must have the same length");
    require(std::max(training.rows, received.rows) <= 16384 && training.cols <= 4096,
            "at most 16384 frames of 4096 numbers can be compared");
    const double longest = std::max(matrix_of(training).rowwise().squaredNorm().maxCoeff(),
                                    matrix_of(received).rowwise().squaredNorm().maxCoeff());
    require(k.is_radial() || std::pow(longest + k.offset(), k.degree()) < 1e140,
            "the kernel overflows on these frames: scale them down or lower the degree");
    principal_direction<double> directions(k.fitted_to(training), centered, iq);
    return directions.similarity(directions.prepare(directions.find(training)), received);
}

} // namespace gr::kernelsense
