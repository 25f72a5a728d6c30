// Each fast path beside its formula in double precision, at awkward sizes, on every SIMD
// target.
#include "kernels/factor.h"
#include "kernels/lanczos.h"
#include "kernels/sample_sums.h"
#include "kernels/simd_targets.h"
#include "stats/random.h"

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
    CPPUNIT_TEST(volk_sums_match_double_precision);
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

    void single_precision_tiles_match_the_formulas()
    {
        const matrix<float> x = noise(13, 38);
        const matrix<float> y = noise(71, 38);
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

    void volk_sums_match_double_precision()
    {
        const matrix<float> samples = noise(131071, 2).array() + 3;
        const sample_view view(samples.data(), samples.rows(), true);
        CPPUNIT_ASSERT(sample_mean(view).matrix().cast<double>().isApprox(
            samples.cast<double>().colwise().mean().transpose(), 1e-5));
        CPPUNIT_ASSERT_DOUBLES_EQUAL(samples.cast<double>().squaredNorm() / samples.rows(),
                                     mean_power(view), 2e-4);
    }

    random_source d_random{ 0 };
};

CPPUNIT_TEST_SUITE_REGISTRATION(qa_kernels);

} // namespace gr::kernelsense
