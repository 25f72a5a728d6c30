// The front end and the noise model, against noise whose PSD is known.
#include "noise/noise_check.h"
#include "signals.h"

namespace gr::kernelsense {

class qa_noise : public CppUnit::TestFixture
{
    CPPUNIT_TEST_SUITE(qa_noise);
    CPPUNIT_TEST(a_measurement_keeps_the_power_and_loses_the_dc);
    CPPUNIT_TEST(white_noise_is_taken_as_white);
    CPPUNIT_TEST(colour_level_and_a_spur_are_read_back);
    CPPUNIT_TEST(impulses_are_blanked);
    CPPUNIT_TEST(a_recording_that_is_too_short_is_unusable);
    CPPUNIT_TEST(departures_are_named);
    CPPUNIT_TEST(a_line_is_found_and_an_edge_or_a_hump_is_not);
    CPPUNIT_TEST(colour_is_fitted_under_a_signal);
    CPPUNIT_TEST_SUITE_END();

    static constexpr std::size_t window = 2048;
    static constexpr std::size_t recorded = 200 * window;

    static sensing_settings settings()
    {
        sensing_settings s;
        s.sample_rate = 1e6;
        s.window = window;
        return s;
    }

    noise_model model_of(const iq_samples& x)
    {
        d_source = noise_source::recording(view_of(x));
        return noise_model(d_recording.emplace(d_source, d_front_end, settings().sample_rate));
    }

    void a_measurement_keeps_the_power_and_loses_the_dc()
    {
        const iq_samples x = with_tone(with_tone(iq_samples(window), 0.25, 2), 0, 3);
        const measurement m = d_front_end.measure(view_of(x), d_scratch);
        CPPUNIT_ASSERT_DOUBLES_EQUAL(4, m.power, 1e-4);
        CPPUNIT_ASSERT_DOUBLES_EQUAL(9, m.dc_power, 1e-4);
        CPPUNIT_ASSERT_DOUBLES_EQUAL(4, m.psd.mean(), 0.03); // the taper takes half a percent
        index_t peak = 0;
        m.psd.maxCoeff(&peak);
        CPPUNIT_ASSERT_EQUAL(index_t{ 3 * window / 4 }, peak);
        CPPUNIT_ASSERT_DOUBLES_EQUAL(1, std::norm(m.spectra.row(0)[window / 4]) / m.psd[peak],
                                     1e-5);
        const iq_samples constant(window, { 0.3F, 0.1F });
        CPPUNIT_ASSERT(d_front_end.measure(view_of(constant), d_scratch).fault ==
                       cause::silence);
    }

    void white_noise_is_taken_as_white()
    {
        const noise_model noise = model_of(coloured_noise(recorded, d_random));
        CPPUNIT_ASSERT(noise.white && (noise.whitening == 1).all());
        CPPUNIT_ASSERT_DOUBLES_EQUAL(1, *noise.power, 0.01);
    }

    void colour_level_and_a_spur_are_read_back()
    {
        constexpr float echo = 0.5;
        constexpr double spur = 0.01;
        constexpr index_t spur_bin = 3 * window / 4;
        const noise_model noise = model_of(
            with_tone(coloured_noise(recorded, d_random, echo), 0.25, std::sqrt(spur)));
        const double power = 1 + echo * echo + spur;
        CPPUNIT_ASSERT(!noise.white);
        CPPUNIT_ASSERT_DOUBLES_EQUAL(power, *noise.power, 0.02);
        for (index_t bin = 0; bin < static_cast<index_t>(window); ++bin) {
            const double cycles = static_cast<double>(bin) / window - 0.5;
            const double psd = std::norm(1.0 + std::polar<double>(echo, 2 * pi * cycles));
            CPPUNIT_ASSERT_DOUBLES_EQUAL(0, decibels(noise.whitening[bin] * psd / power), 0.5);
        }
        const auto strongest = std::ranges::max_element(
            noise.lines, [](const auto& a, const auto& b) { return a.power < b.power; });
        CPPUNIT_ASSERT_EQUAL(spur_bin, strongest->peak);
        CPPUNIT_ASSERT_DOUBLES_EQUAL(spur * window / (1 + echo * echo), strongest->power, 1.5);
        // A pilot is not believed beside the spur, which may have drifted there.
        CPPUNIT_ASSERT(noise.line_floor[spur_bin + 1] * noise.whitening[spur_bin] >
                       strongest->power);
        CPPUNIT_ASSERT(noise.line_floor[spur_bin + 20] * noise.whitening[spur_bin + 20] < 1.01);
    }

    void impulses_are_blanked()
    {
        iq_samples x = coloured_noise(recorded, d_random);
        for (std::size_t i = 300; i < x.size(); i += 700) {
            x[i] += std::polar(50.0, 2 * pi * d_random.uniform());
        }
        const measurement m = d_front_end.measure(view_of(x).slice(0, window), d_scratch);
        CPPUNIT_ASSERT(m.power > 4);
        CPPUNIT_ASSERT_DOUBLES_EQUAL(1, m.psd.mean(), 0.1);
        CPPUNIT_ASSERT_DOUBLES_EQUAL(1 - 1 / m.power, m.blanked_share, 0.03);
    }

    void a_recording_that_is_too_short_is_unusable()
    {
        CPPUNIT_ASSERT_THROW(
            model_of(coloured_noise(least_noise_windows * window - 1, d_random)),
            unusable_noise);
        CPPUNIT_ASSERT_THROW(model_of(iq_samples(recorded)), unusable_noise);
    }

    void departures_are_named()
    {
        const noise_model noise = model_of(coloured_noise(recorded, d_random, 0.5));
        const noise_check check(*d_recording, noise, false);
        const auto departure = [&](const iq_samples& x) {
            observer observe(d_front_end.layout(), false);
            return check.departure(observe(d_front_end.measure(view_of(x), d_scratch), noise,
                                           footprint(d_front_end.layout())));
        };
        const iq_samples quiet = coloured_noise(window, d_random, 0.5);
        CPPUNIT_ASSERT(departure(quiet) == cause::none);
        CPPUNIT_ASSERT(departure(with_tone(quiet, 0.1, 0.4)) == cause::shape);
        CPPUNIT_ASSERT(departure(with_tone(quiet, 0.1, 1.2)) == cause::louder);
        CPPUNIT_ASSERT(departure(with_tone(quiet, 0, 1.2)) == cause::louder);
    }

    void a_line_is_found_and_an_edge_or_a_hump_is_not()
    {
        floats slots = 1 + 30 * (-(floats::LinSpaced(1000, 0, 999) - 200).square() / 32).exp();
        slots.segment(400, 200) = floats::LinSpaced(200, 30, 20);
        slots[800] = 9;
        const std::vector<spectral_line> lines = find_lines(slots, 2);
        CPPUNIT_ASSERT(lines.size() == 1 && lines[0].peak == 800);
        CPPUNIT_ASSERT_DOUBLES_EQUAL(8, lines[0].power, 1e-3);
    }

    void colour_is_fitted_under_a_signal()
    {
        const index_t parts = d_front_end.layout().parts;
        const floats axis = floats::LinSpaced(parts, -1, 1);
        const floats truth = 0.3F * axis - 2 * axis.pow(4);
        floats received = truth.exp();
        received.segment(20, 4) *= 100;
        colour_fit fit(d_front_end.layout());
        fit(received, 1);
        CPPUNIT_ASSERT((fit.log_colour() - truth).abs().maxCoeff() < 0.03);
        CPPUNIT_ASSERT(fit.occupied().size() == 1 && fit.occupied()[0].is_bump);
        CPPUNIT_ASSERT(fit.occupied()[0].first == 19 && fit.occupied()[0].end == 25);
    }

    random_source d_random{ 0 };
    front_end d_front_end{ settings(), {}, true };
    front_end::scratch d_scratch{ d_front_end };
    noise_source d_source;
    std::optional<noise_recording> d_recording;
};

CPPUNIT_TEST_SUITE_REGISTRATION(qa_noise);

} // namespace gr::kernelsense
