// Each fast path beside its formula in double precision, at awkward sizes, on every SIMD
// target.
#include "base/random.h"
#include "dsp/fourier.h"
#include "dsp/sample_sums.h"
#include "dsp/smoothing.h"
#include "kernels/factor.h"
#include "kernels/lanczos.h"
#include "simd/simd_targets.h"

#include <Eigen/Eigenvalues>
#include <cppunit/extensions/HelperMacros.h>

namespace gr::kernelsense {

class qa_kernels : public CppUnit::TestFixture
{
    CPPUNIT_TEST_SUITE(qa_kernels);
    CPPUNIT_TEST(single_precision_tiles_match_the_formulas);
    CPPUNIT_TEST(half_a_gram_matrix_multiplies_as_the_whole);
    CPPUNIT_TEST(lanczos_separates_close_eigenvalues);
    CPPUNIT_TEST(the_smoother_solves_its_equation);
    CPPUNIT_TEST(sums_over_samples_match_double_precision);
    CPPUNIT_TEST(group_means_match_the_formula);
    CPPUNIT_TEST(scatter_matches_the_formula);
    CPPUNIT_TEST(quadratic_forms_match_the_formula);
    CPPUNIT_TEST(appended_columns_match_assigned_ones);
    CPPUNIT_TEST(two_step_transforms_match_the_formula);
    CPPUNIT_TEST_SUITE_END();

public:
    void tearDown() override { simd::use_target(""); }

private:
    matrix<float> noise(index_t rows, index_t cols)
    {
        return matrix<float>::NullaryExpr(
            rows, cols, [&] { return static_cast<float>(d_random.normal()); });
    }

    static double plain(const kernel& k, const doubles& x, const doubles& y, bool iq)
    {
        if (k.kind() == kernel::family::gaussian) {
            return std::exp(-(x - y).square().sum() / (2 * std::pow(*k.sigma(), 2)));
        }
        if (k.kind() == kernel::family::chi2) {
            return std::exp(-((x - y).square() / (x.abs() + y.abs())).sum() /
                            std::pow(*k.sigma(), 2));
        }
        if (!iq || k.degree() % 2 == 1) {
            return std::pow((x * y).sum() + k.offset(), k.degree());
        }
        std::complex<double> product = 0;
        for (index_t i = 0; i < x.size(); i += 2) {
            product += std::complex(x[i], -x[i + 1]) * std::complex(y[i], y[i + 1]);
        }
        return std::pow(std::abs(product), k.degree()) + k.offset();
    }

    template <class Check>
    static void on_every_target(Check check)
    {
        for (const std::string& target : simd::targets()) {
            simd::use_target(target);
            check();
        }
    }

    void single_precision_tiles_match_the_formulas()
    {
        check_tiles(noise(13, 38), noise(71, 38));
        check_tiles(noise(8, 802) / 4, noise(37, 802) / 4); // in several passes
    }

    static void check_tiles(const matrix<float>& x, const matrix<float>& y)
    {
        for (const std::string& target : simd::targets()) {
            simd::use_target(target);
            for (const kernel& k :
                 { kernel::linear(), kernel::polynomial(2, 1), kernel::polynomial(3, 0),
                   kernel::polynomial(4, 1), kernel::gaussian(5), kernel::chi2(6) }) {
                for (const bool iq : { false, true }) {
                    const matrix<double> expected = matrix<double>::NullaryExpr(
                        x.rows(), y.rows(), [&](index_t i, index_t j) {
                            return plain(k, x.row(i).cast<double>(), y.row(j).cast<double>(),
                                         iq);
                        });
                    CPPUNIT_ASSERT_MESSAGE(target + " " + k.name(),
                                           gram_columns<float>(k, view_of(y), iq)
                                               .evaluate(view_of(x))
                                               .cast<double>()
                                               .isApprox(expected, 1e-5));
                }
            }
        }
    }

    void half_a_gram_matrix_multiplies_as_the_whole()
    {
        for (const std::string& target : simd::targets()) {
            simd::use_target(target);
            for (const index_t size : { 1, 31, 33, 256, 313 }) {
                const matrix<float> x = noise(size, 5);
                const column<float> v = noise(size, 1);
                gram_columns<float> columns(kernel::gaussian(2), view_of(x));
                symmetric_gram<float> half;
                half.assign(columns, view_of(x));
                column<float> product(size);
                half.apply(v.data(), product.data());
                CPPUNIT_ASSERT(product.isApprox(columns.evaluate(view_of(x)) * v, 1e-5F));
            }
        }
    }

    void lanczos_separates_close_eigenvalues()
    {
        const Eigen::MatrixXd axes =
            Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd>(
                full_gram(kernel::linear(),
                          view_of(matrix<double>(noise(200, 200).cast<double>()))))
                .eigenvectors();
        column<double> values = column<double>::LinSpaced(200, 0, 0.99);
        values.tail(2) << 0.9999, 1;
        const Eigen::MatrixXd a = axes * values.asDiagonal() * axes.transpose();
        lanczos<double> solver;
        CPPUNIT_ASSERT_DOUBLES_EQUAL(1,
                                     solver.solve(
                                         [&](const double* v, double* out) {
                                             Eigen::Map<column<double>>(out, 200) =
                                                 a * Eigen::Map<const column<double>>(v, 200);
                                         },
                                         200),
                                     1e-10);
        CPPUNIT_ASSERT_DOUBLES_EQUAL(1, std::abs(solver.eigenvector().dot(axes.col(199))),
                                     1e-8);
    }

    void the_smoother_solves_its_equation()
    {
        const matrix<double> x = noise(301, 6).cast<double>();
        for (const kernel& k : { kernel::linear(), kernel::gaussian(1) }) {
            const matrix<double> gram = full_gram(k, view_of(x));
            const matrix<double> h = smoother(gram, 0.01);
            CPPUNIT_ASSERT((h * gram + 0.01 * h).isApprox(gram, 1e-9));
        }
    }

    void sums_over_samples_match_double_precision()
    {
        const matrix<float> samples =
            noise(131071, 2).array().rowwise() + Eigen::RowVector2f(3, -1).array();
        const sample_view view(samples.data(), samples.rows(), true);
        const Eigen::RowVector2d mean = samples.cast<double>().colwise().mean();
        const matrix<double> left = samples.cast<double>().rowwise() - mean;
        CPPUNIT_ASSERT_DOUBLES_EQUAL(samples.cast<double>().squaredNorm() / samples.rows(),
                                     mean_power(view), 2e-4);
        on_every_target([&] {
            CPPUNIT_ASSERT(
                sample_mean(view).matrix().cast<double>().isApprox(mean.transpose(), 1e-5));
            matrix<float> out(samples.rows(), 2);
            CPPUNIT_ASSERT_DOUBLES_EQUAL(left.squaredNorm() / samples.rows(),
                                         subtract(view, mean.cast<float>(), out.data()), 2e-5);
            CPPUNIT_ASSERT(out.cast<double>().isApprox(left, 1e-6));
        });
    }

    void group_means_match_the_formula()
    {
        on_every_target([&] {
            for (const index_t each : { 1, 2, 3, 4, 7, 63, 64, 84, 168, 301 }) {
                const matrix<float> values = noise(11, each);
                CPPUNIT_ASSERT(group_means(floats::Map(values.data(), values.size()), 11)
                                   .matrix()
                                   .isApprox(values.rowwise().mean(), 1e-5F));
            }
        });
    }

    void scatter_matches_the_formula()
    {
        on_every_target([&] {
            for (const index_t dims : { 2, 31, 64, 70 }) {
                const matrix<float> rows = noise(401, dims);
                const column<float> weights = noise(401, 1);
                CPPUNIT_ASSERT(
                    scatter(view_of(rows), weights)
                        .isApprox(rows.transpose() * weights.asDiagonal() * rows, 1e-5F));
            }
        });
    }

    void quadratic_forms_match_the_formula()
    {
        const matrix<double> gram = full_gram(
            kernel::gaussian(2), view_of(matrix<double>(noise(499, 5).cast<double>())));
        const matrix<double> weights = noise(37, 499).cast<double>();
        const doubles expected = (weights * gram).cwiseProduct(weights).rowwise().sum();
        on_every_target([&] {
            CPPUNIT_ASSERT(quadratic_forms<double>(gram, weights).isApprox(expected, 1e-12));
            CPPUNIT_ASSERT(quadratic_forms<float>(gram, weights).isApprox(expected, 1e-5));
        });
    }

    void appended_columns_match_assigned_ones()
    {
        const matrix<float> y = noise(250, 9);
        gram_columns<float> grown(kernel::gaussian(3), view_of(y).slice(0, 5));
        grown.append(view_of(y).slice(5, 34));
        grown.append(view_of(y).slice(39, 211));
        CPPUNIT_ASSERT(
            grown.evaluate(view_of(y))
                .isApprox(
                    gram_columns<float>(kernel::gaussian(3), view_of(y)).evaluate(view_of(y)),
                    1e-5F));
    }

    void two_step_transforms_match_the_formula()
    {
        for (const index_t size : { 8192, 43008, 65536, 107520, 199680, 262144 }) {
            fourier transform(size, true);
            const matrix<float> samples = noise(size, 2);
            transform.samples() = floats::Map(samples.data(), 2 * size);
            transform.execute();
            for (int trial = 0; trial < 8; ++trial) {
                const auto bin = static_cast<index_t>(d_random.below(size));
                std::complex<double> expected = 0;
                for (index_t i = 0; i < size; ++i) {
                    expected += std::complex<double>(samples(i, 0), samples(i, 1)) *
                                std::polar(1.0, -2 * pi * (i * bin % size) / size);
                }
                CPPUNIT_ASSERT(std::abs(std::complex<double>(transform.bins()[bin]) -
                                        expected) < 1e-5 * std::sqrt(size));
            }
        }
    }

    random_source d_random{ 0 };
};

CPPUNIT_TEST_SUITE_REGISTRATION(qa_kernels);

} // namespace gr::kernelsense
