#include "base/dense.h"
#include "kernels/gram.h"

#include <gnuradio/kernelsense/kernel.h>

#include <cmath>

namespace gr::kernelsense {

constexpr std::size_t rows_for_sigma = 160;

kernel::kernel(family kind, int degree, double offset, std::optional<double> sigma)
    : d_family(kind), d_degree(degree), d_offset(offset), d_sigma(sigma)
{
    require(degree >= 1 && degree <= 64, "degree must be from 1 to 64, not {}", degree);
    require(std::isfinite(offset) && offset >= 0, "offset must be 0 or more, not {}", offset);
    require(!sigma || (std::isfinite(*sigma) && *sigma > 0), "sigma must be positive, not {}",
            sigma.value_or(0));
}

kernel kernel::linear() { return { family::linear, 1, 0, {} }; }
kernel kernel::polynomial(int degree, double offset)
{
    return { family::polynomial, degree, offset, {} };
}
kernel kernel::gaussian(std::optional<double> sigma)
{
    return { family::gaussian, 1, 0, sigma };
}
kernel kernel::chi2(std::optional<double> sigma) { return { family::chi2, 1, 0, sigma }; }

kernel kernel::named(const std::string& name, int degree, double offset,
                     std::optional<double> sigma)
{
    if (name == "linear") {
        return linear();
    }
    if (name == "polynomial") {
        return polynomial(degree, offset);
    }
    if (name == "gaussian") {
        return gaussian(sigma);
    }
    require(name == "chi2", "unknown kernel '{}': use linear, polynomial, gaussian or chi2",
            name);
    return chi2(sigma);
}

std::string kernel::name() const
{
    constexpr const char* names[] = { "linear", "polynomial", "gaussian", "chi2" };
    return names[static_cast<int>(d_family)];
}

kernel kernel::fitted_to(rows_view<double> data, double scale) const
{
    if (!is_radial() || d_sigma) {
        return *this;
    }
    const matrix<double> rows = spread_rows(data, rows_for_sigma);
    std::vector<double> squares;
    for (index_t i = 0; i < rows.rows(); ++i) {
        for (index_t j = 0; j < i; ++j) {
            const auto p = rows.row(i).array();
            const auto q = rows.row(j).array();
            const double square =
                d_family == family::gaussian
                    ? (p - q).square().sum()
                    : ((p - q).square() / (p.abs() + q.abs()).max(1e-300)).sum();
            // Ties are left out, or mostly identical vectors would give a width of zero.
            if (square > 0) {
                squares.push_back(square);
            }
        }
    }
    if (squares.empty()) {
        const double range =
            (matrix_of(data).rowwise() - matrix_of(data).row(0)).rowwise().norm().maxCoeff();
        squares.push_back(range > 0 ? range * range : 1.0);
    }
    return { d_family, 1, 0, scale * std::sqrt(quantile(squares, 0.5)) };
}

void gram(const kernel& k, rows_view<double> x, rows_view<double> y, double* out)
{
    require_comparable(x, y);
    gram_columns<double>(k.fitted_to(x), y).evaluate(x, out, y.rows);
}

void gram(const kernel& k, rows_view<float> x, rows_view<float> y, float* out)
{
    require_comparable(x, y);
    const matrix<double> sample = spread_rows(x, rows_for_sigma).cast<double>();
    gram_columns<float>(k.fitted_to(view_of(sample)), y).evaluate(x, out, y.rows);
    require(k.is_radial() || floats::Map(out, x.rows * y.rows).allFinite(),
            "the kernel overflows single precision on these vectors");
}

} // namespace gr::kernelsense
