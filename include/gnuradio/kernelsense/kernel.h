#pragma once

#include <gnuradio/kernelsense/views.h>

#include <optional>
#include <string>

namespace gr::kernelsense {

/*!
 * \brief A similarity k(x, y) between two vectors.
 *
 * linear       x'y
 * polynomial   (x'y + offset)^degree
 * gaussian     exp(-abs(x - y)^2 / 2 sigma^2)
 * chi2         exp(-sum (x - y)^2 / (abs(x) + abs(y)) / sigma^2)
 *
 * On IQ frames the linear kernel is x^H y, an even degree is abs(x^H y)^degree + offset, and
 * the others see I and Q stacked into one real vector. The absolute values change nothing on
 * histograms, and keep the chi-squared kernel positive definite on signed samples.
 */
class kernel
{
public:
    enum class family { linear, polynomial, gaussian, chi2 };

    static constexpr int default_degree = 2;
    static constexpr double default_offset = 1;

    static kernel linear();
    static kernel polynomial(int degree = default_degree, double offset = default_offset);
    //! Without a sigma, one is chosen from the data: see fitted_to().
    static kernel gaussian(std::optional<double> sigma = {});
    static kernel chi2(std::optional<double> sigma = {});
    //! By the name that name() gives. Parameters that the family lacks are ignored.
    static kernel named(const std::string& name, int degree, double offset,
                        std::optional<double> sigma);

    family kind() const { return d_family; }
    std::string name() const;
    int degree() const { return d_degree; }
    double offset() const { return d_offset; }
    std::optional<double> sigma() const { return d_sigma; }
    bool is_radial() const { return d_family == family::gaussian || d_family == family::chi2; }

    //! This kernel, with a missing sigma set to `scale` times the median distance between rows.
    kernel fitted_to(rows_view<double> data, double scale = 1.0) const;

private:
    kernel(family kind, int degree, double offset, std::optional<double> sigma);

    family d_family;
    int d_degree;
    double d_offset;
    std::optional<double> d_sigma;
};

//! Writes k(x_i, y_j) to out[i * y.rows + j].
void gram(const kernel& k, rows_view<double> x, rows_view<double> y, double* out);
void gram(const kernel& k, rows_view<float> x, rows_view<float> y, float* out);

//! |rho| of the KFTM paper's Algorithm 1 for frames in rows, in double precision, with nothing
//! rescaled.
double kftm_similarity(const kernel& k, rows_view<double> training, rows_view<double> received,
                       bool centered, bool iq);

} // namespace gr::kernelsense
