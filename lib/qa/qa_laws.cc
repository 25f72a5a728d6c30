// Laws and estimates against ones that are known exactly.
#include "base/random.h"
#include "dsp/fourier.h"
#include "evidence/spectrum/pilot_probe.h"
#include "stats/laws.h"
#include "stats/quadratic_law.h"
#include "stats/tail_law.h"

#include <cppunit/extensions/HelperMacros.h>

namespace gr::kernelsense {

class qa_laws : public CppUnit::TestFixture
{
    CPPUNIT_TEST_SUITE(qa_laws);
    CPPUNIT_TEST(equal_weights_give_the_chi_squared_law);
    CPPUNIT_TEST(a_simulated_tail_is_right_and_its_extension_errs_safe);
    CPPUNIT_TEST(a_correction_acts_only_on_noise_that_contradicts_the_model);
    CPPUNIT_TEST(a_tone_between_bins_keeps_its_power);
    CPPUNIT_TEST_SUITE_END();

    void equal_weights_give_the_chi_squared_law()
    {
        for (const double x : { 1.0, 5.0, 11.0, 40.0 }) {
            CPPUNIT_ASSERT_DOUBLES_EQUAL(
                1, weighted_chi2_tail(doubles::Constant(5, 3), 3 * x) / chi2_tail(5, x), 0.02);
            CPPUNIT_ASSERT_DOUBLES_EQUAL(
                1, moment_matched_tail({ 15, 45, 135 }, 3 * x) / chi2_tail(5, x), 1e-9);
        }
    }

    void a_simulated_tail_is_right_and_its_extension_errs_safe()
    {
        std::vector<tail_law::draw> draws(100'000);
        for (auto& draw : draws) {
            draw.statistic = d_random.normal();
        }
        const tail_law law = tail_law::of_draws(draws);
        CPPUNIT_ASSERT_DOUBLES_EQUAL(normal_tail_point(0.01), law.statistic_at(-std::log(0.01)),
                                     0.05);
        CPPUNIT_ASSERT(law.statistic_at(-std::log(1e-9)) > normal_tail_point(1e-9));
    }

    void a_correction_acts_only_on_noise_that_contradicts_the_model()
    {
        const std::vector<double> as_modelled =
            vector_of(-doubles::LinSpaced(1000, 0.0005, 0.9995).log());
        CPPUNIT_ASSERT_EQUAL(7.0, tail_law::correcting(as_modelled, 1000).neg_log_p(7));
        const tail_law corrected =
            tail_law::correcting(vector_of(2 * array_of(as_modelled)), 1000);
        CPPUNIT_ASSERT_DOUBLES_EQUAL(8.2, corrected.statistic_at(4), 0.2);
        CPPUNIT_ASSERT(corrected.statistic_at(20) > 40);
    }

    void a_tone_between_bins_keeps_its_power()
    {
        constexpr index_t size = 1024;
        fourier transform(size, true);
        for (index_t t = 0; t < size; ++t) {
            transform.samples().segment<2>(2 * t) << std::cos(pi * 201 * t / size) / size,
                std::sin(pi * 201 * t / size) / size;
        }
        transform.execute();
        pilot_probe probe(197, 9);
        floats powers = floats::Zero(9);
        probe.add_powers(&transform.bins()[probe.first_bin()], powers.data());
        CPPUNIT_ASSERT_DOUBLES_EQUAL(1, powers[4], 0.03);
        CPPUNIT_ASSERT_DOUBLES_EQUAL(4 / (pi * pi), powers[3], 1e-3);
    }

    random_source d_random{ 0 };
};

CPPUNIT_TEST_SUITE_REGISTRATION(qa_laws);

} // namespace gr::kernelsense
