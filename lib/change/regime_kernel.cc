#include "change/regime_kernel.h"

#include "kernels/factor.h"

#include <Eigen/Eigenvalues>

namespace gr::kernelsense {

namespace {

Eigen::RowVectorXd column_scales(const change_settings& settings, rows_view<double> sample,
                                 const doubles& deviations)
{
    const bool asked =
        settings.standardize == true || settings.statistic == test_statistic::hotelling;
    const auto spread_widely = [](const doubles& spreads) {
        return spreads.maxCoeff() > 10 * (spreads > 0).select(spreads, INFINITY).minCoeff();
    };
    if (!asked && (settings.standardize.has_value() || settings.similarity ||
                   !spread_widely(deviations))) {
        return Eigen::RowVectorXd::Ones(sample.cols);
    }
    // A burst in the sample must not set the scale.
    const doubles usual = doubles::NullaryExpr(sample.cols, [&](index_t k) {
        const doubles values = matrix_of(sample).col(k);
        return quantile(doubles((values - quantile(values, 0.5)).abs()), 0.5);
    });
    if (!asked && !spread_widely(usual)) {
        return Eigen::RowVectorXd::Ones(sample.cols);
    }
    return (usual > 0)
        .select(deviations.min(2 * usual), deviations)
        .max(1e-6 * deviations.maxCoeff())
        .inverse();
}

} // namespace

regime_kernel::regime_kernel(const change_settings& settings, rows_view<double> sample)
    : d_origin(Eigen::RowVectorXd::Zero(sample.cols)),
      d_scale(Eigen::RowVectorXd::Ones(sample.cols)),
      d_kernel(settings.similarity.value_or(settings.statistic == test_statistic::hotelling
                                                ? kernel::linear()
                                                : kernel::gaussian())),
      d_landmarks(kernel::linear())
{
    const Eigen::RowVectorXd mean = matrix_of(sample).colwise().mean();
    const doubles deviations =
        (matrix_of(sample).rowwise() - mean).colwise().norm() / std::sqrt(sample.rows);
    const double size = std::max(matrix_of(sample).cwiseAbs().maxCoeff(), 1e-30);
    const bool constant = deviations.maxCoeff() <= 1e-13 * size;
    if (d_kernel.kind() == kernel::family::linear ||
        d_kernel.kind() == kernel::family::gaussian) {
        d_origin = mean;
    }
    if (!constant) {
        d_scale = column_scales(settings, sample, deviations);
    }
    const matrix<double> scaled =
        (matrix_of(sample).rowwise() - d_origin) * d_scale.asDiagonal();
    // After a constant, anything else is a change.
    if (constant && d_kernel.is_radial() && !d_kernel.sigma()) {
        d_kernel = kernel::named(d_kernel.name(), 1, 0, 1e-5 * size);
    }
    d_kernel = d_kernel.fitted_to(view_of(scaled));
    if (!d_kernel.is_radial()) {
        d_resolution =
            std::pow(std::max(scaled.rowwise().squaredNorm().mean(), 1e-12 * size * size) +
                         d_kernel.offset(),
                     d_kernel.degree());
    }
    d_landmarks = gram_columns<double>(d_kernel);
    // Mostly equal vectors have too few odd ones to share between whitening and testing.
    const doubles steps = steps_between(scaled);
    d_usual_step = std::max(steps.mean(), 1e-9 * scaled.norm() + 1e-300);
    d_mostly_equal = constant || quantile(steps, 0.5) == 0;
    if ((settings.statistic != test_statistic::kfda &&
         settings.statistic != test_statistic::hotelling) ||
        d_mostly_equal) {
        return;
    }

    d_vectors_used = std::min<index_t>(2 * scaled.rows() / 5, 128);
    const rows_view<double> landmarks = view_of(scaled).slice(0, d_vectors_used);
    matrix<double> centered = full_gram(d_kernel, landmarks);
    center(centered);
    const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> spectrum(centered);
    // So few vectors know only the leading directions, so the ridge is not small.
    const double ridge = std::max(centered.trace() / 32, spectrum.eigenvalues().maxCoeff() / 4);
    const index_t rank =
        std::min<index_t>(48, (spectrum.eigenvalues().array() > 1e-3 * ridge + 1e-300).count());
    if (rank == 0) {
        return;
    }
    d_projection =
        (spectrum.eigenvalues().tail(rank).array() + ridge).rsqrt().matrix().asDiagonal() *
        spectrum.eigenvectors().rightCols(rank).transpose();
    d_landmarks.assign(landmarks);
    d_by_projection.assign(view_of(d_projection));
}

void regime_kernel::embed(rows_view<double> vectors, double* out) const
{
    for (std::size_t i = 0; i < vectors.rows; ++i) {
        Eigen::RowVectorXd::Map(out + i * width(), vectors.cols) =
            (matrix_of(vectors).row(i) - d_origin).cwiseProduct(d_scale);
    }
    if (d_projection.rows() > 0) {
        const matrix<double> likeness =
            d_landmarks.evaluate(rows_view<double>(out, vectors.rows, vectors.cols, width()));
        d_by_projection.evaluate(view_of(likeness), out + vectors.cols, width());
    }
}

rows_view<double> regime_kernel::plain_part(rows_view<double> embedded) const
{
    embedded.cols = dimensions();
    return embedded;
}

rows_view<double> regime_kernel::whitening_part(rows_view<double> embedded) const
{
    embedded.data += dimensions();
    embedded.cols -= dimensions();
    return embedded;
}

void regime_kernel::pack(rows_view<double> embedded, columns& packed, bool afresh) const
{
    const auto add = afresh ? &gram_columns<double>::assign : &gram_columns<double>::append;
    (packed.plain.*add)(plain_part(embedded));
    if (d_projection.rows() > 0) {
        (packed.whitening.*add)(whitening_part(embedded));
    }
}

void regime_kernel::evaluate(rows_view<double> embedded, const columns& packed, index_t first,
                             matrix<double>& out)
{
    const auto end = static_cast<index_t>(packed.plain.size());
    packed.plain.evaluate_part(plain_part(embedded), first, end, out.data(), out.cols());
    if (d_projection.rows() > 0) {
        d_removed.resizeLike(out);
        packed.whitening.evaluate_part(whitening_part(embedded), first, end, d_removed.data(),
                                       out.cols());
        for (std::size_t i = 0; i < embedded.rows; ++i) {
            doubles::Map(&out(i, first), end - first) -=
                doubles::Map(&d_removed(i, first), end - first);
        }
    }
}

matrix<double> regime_kernel::gram(rows_view<double> embedded)
{
    columns packed = no_columns();
    pack(embedded, packed, true);
    matrix<double> out(embedded.rows, embedded.rows);
    evaluate(embedded, packed, 0, out);
    return out;
}

} // namespace gr::kernelsense
