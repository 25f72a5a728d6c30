#include "kernels/principal_direction.h"

#include <cmath>

namespace gr::kernelsense {

template <class T>
matrix<T> scatter(rows_view<T> rows, const column<T>& weights, bool iq)
{
    constexpr std::size_t block = 256; // frames at a time, to stay in cache
    matrix<T> sum = matrix<T>::Zero(rows.cols, rows.cols);
    gram_columns<T> columns(kernel::linear());
    matrix<T> across;
    for (std::size_t first = 0; first < rows.rows; first += block) {
        const rows_view<T> part = rows.slice(first, std::min(block, rows.rows - first));
        across = matrix_of(part).transpose();
        columns.assign(view_of(across));
        if (weights.size() > 0) {
            across.array().rowwise() *= weights.segment(first, part.rows).transpose().array();
        }
        sum += columns.evaluate(view_of(across));
    }
    if (iq) {
        const matrix<T> half_turned = quarter_turn(view_of(sum)).transpose();
        sum += quarter_turn(view_of(half_turned));
    }
    return sum;
}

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
    form.linear = matrix_of(frames).transpose() * weights * (d_iq ? 0 : 2 * offset);
    form.constant = weights.sum() * (d_iq ? offset : offset * offset);
    return form;
}

template <class T>
void principal_direction<T>::evaluate(quadratic_form& form, rows_view<T> frames, T* out)
{
    d_block.resize(frames.rows, frames.cols);
    form.square.evaluate(frames, d_block.data(), frames.cols);
    for (std::size_t i = 0; i < frames.rows; ++i) {
        out[i] = (d_block.row(i) + form.linear.transpose()).dot(matrix_of(frames).row(i)) +
                 form.constant;
    }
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
    if (is_quadratic() && frames.rows > (d_centered ? 96 : 48) * frames.cols) {
        value = d_solver.solve(
            [&](const T* v, T* out) {
                quadratic_form form = fold(frames, Eigen::Map<const column<T>>(v, frames.rows));
                evaluate(form, frames, out);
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
void principal_direction<T>::set_template(direction learned)
{
    d_template = std::move(learned);
    if (is_quadratic()) {
        d_folded_template = fold(view_of(d_template.frames), d_template.weights);
    }
}

template <class T>
double principal_direction<T>::similarity(rows_view<T> frames)
{
    const rows_view<T> learned = view_of(d_template.frames);
    if (d_kernel.kind() == kernel::family::linear) {
        const column<T> found = linear_direction(frames);
        return std::hypot(d_template.frames.row(0).dot(found),
                          d_iq ? quarter_turn(learned).row(0).dot(found) : 0);
    }
    // Centred weights sum to zero on both sides, so the cross matrix needs no centring.
    const column<T> weights = frame_weights(frames);
    column<T> projections(frames.rows);
    if (is_quadratic()) {
        evaluate(d_folded_template, frames, projections.data());
        return std::abs(weights.dot(projections));
    }
    constexpr std::size_t block = 24;
    const std::size_t stride = (frames.rows + 15) / 16 * 16;
    d_block.resize(block, stride);
    double sum = 0;
    for (std::size_t first = 0; first < learned.rows; first += block) {
        const std::size_t count = std::min(block, learned.rows - first);
        d_columns.evaluate(learned.slice(first, count), d_block.data(), stride);
        simd::combine_rows(rows_view<T>(d_block.data(), count, frames.rows, stride),
                           d_template.weights.data() + first, projections.data());
        sum += weights.dot(projections);
    }
    return std::abs(sum);
}

template matrix<float> scatter(rows_view<float>, const column<float>&, bool);
template matrix<double> scatter(rows_view<double>, const column<double>&, bool);
template class principal_direction<float>;
template class principal_direction<double>;

} // namespace gr::kernelsense
