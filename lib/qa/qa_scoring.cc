// Detection and identity, with no stream around them.
#include "sensing/window_judge.h"
#include "signals.h"

#include <future>

namespace gr::kernelsense {
namespace {

constexpr double rate = 1e6;
constexpr std::size_t window = 512;

//! A kind of evidence that the module does not have: the first sample is large. It tests that a
//! new kind needs nothing of detection but this interface.
class first_sample_feature : public feature
{
    struct test : detector {
        std::unique_ptr<scratch> make_scratch() const override
        {
            return std::make_unique<scratch>();
        }
        double statistic(const observation& seen, scratch& /*space*/) const override
        {
            return seen.window.samples.data[0] / std::sqrt(seen.window.power / 2);
        }
        tail_law null_law(const calibration& /*c*/) const override
        {
            return tail_law::of_tail_points(normal_tail_point);
        }
        identity identify(const observation& seen, const scratch& /*space*/) const override
        {
            identity found;
            found.fits = seen.window.samples.data[1] < 4;
            return found;
        }
    };

    void write(const template_header& /*header*/, nlohmann::json& /*file*/) const override {}
    std::unique_ptr<detector> make_detector(const template_header& /*header*/,
                                            const calibration& /*c*/) const override
    {
        return std::make_unique<test>();
    }
};

sensing_settings settings()
{
    sensing_settings s;
    s.sample_rate = rate;
    s.window = window;
    return s;
}

//! A judge, with the noise model of one recording, or of white noise.
struct calibrated_judge {
    calibrated_judge(const signal_template& t, noise_source from)
        : source(std::move(from)), through(settings(), needs_of({ t }), true),
          recording(source, through, rate), noise(recording),
          judge({ t }, { settings(), recording, noise })
    {
    }

    std::vector<decision> judge_each(const iq_samples& x, const noise_model& against,
                                     double pfa) const
    {
        window_judge::scratch space(judge);
        std::vector<decision> decisions;
        for (std::size_t start = 0; start < x.size(); start += window) {
            decisions.push_back(judge(view_of(x).slice(start, window), against, pfa, space));
        }
        return decisions;
    }

    noise_source source;
    front_end through;
    noise_recording recording;
    noise_model noise;
    const window_judge judge;
};

double count_of(state wanted, const std::vector<decision>& decisions)
{
    return std::ranges::count_if(decisions,
                                 [&](const decision& d) { return d.verdict == wanted; });
}

} // namespace

class qa_scoring : public CppUnit::TestFixture
{
    CPPUNIT_TEST_SUITE(qa_scoring);
    CPPUNIT_TEST(one_calibration_holds_every_pfa);
    CPPUNIT_TEST(another_noise_model_takes_over_with_no_calibration);
    CPPUNIT_TEST(threads_that_share_a_judge_agree_to_the_digit);
    CPPUNIT_TEST(two_kinds_of_evidence_keep_pfa_and_either_detects);
    CPPUNIT_TEST_SUITE_END();

    signal_template tone()
    {
        return learned_from(with_tone(coloured_noise(65536, d_random), 0.2, 10), rate);
    }

    void one_calibration_holds_every_pfa()
    {
        constexpr std::size_t trials = 10'000;
        const calibrated_judge white(tone(), noise_source::white());
        const iq_samples noise = coloured_noise(trials * window, d_random);
        for (const double pfa : { 0.2, 0.01 }) {
            assert_rate(count_of(state::present, white.judge_each(noise, white.noise, pfa)),
                        trials, pfa);
        }
        const decision d = white.judge_each(
            with_tone(coloured_noise(window, d_random), 0.205, 0.5), white.noise, 0.01)[0];
        CPPUNIT_ASSERT(d.verdict == state::present && d.statistic > d.threshold);
        CPPUNIT_ASSERT_DOUBLES_EQUAL(0.005 * rate, d.offset, rate / window / 2);
        CPPUNIT_ASSERT_DOUBLES_EQUAL(-6, d.snr_db, 1.5);
    }

    void another_noise_model_takes_over_with_no_calibration()
    {
        constexpr std::size_t trials = 4000;
        constexpr float echo = 0.8;
        const calibrated_judge white(tone(), noise_source::white());
        const noise_source later =
            noise_source::recording(view_of(coloured_noise(2000 * window, d_random, echo)));
        noise_recording recording(later, white.through, rate);
        const iq_samples noise = coloured_noise(trials * window, d_random, echo);
        CPPUNIT_ASSERT(count_of(state::absent, white.judge_each(noise, white.noise, 0.05)) <
                       0.1 * trials);
        const std::vector<decision> swapped =
            white.judge_each(noise, noise_model(recording), 0.05);
        assert_rate(count_of(state::present, swapped), trials, 0.05);
        CPPUNIT_ASSERT(count_of(state::absent, swapped) > 0.9 * trials);
    }

    void threads_that_share_a_judge_agree_to_the_digit()
    {
        const calibrated_judge shared(
            tone(),
            noise_source::recording(view_of(coloured_noise(100 * window, d_random, 0.5))));
        const iq_samples air =
            with_tone(coloured_noise(300 * window, d_random, 0.5), 0.2, 0.15);
        const auto statistics = [&] {
            std::vector<double> found;
            for (const decision& d : shared.judge_each(air, shared.noise, 0.01)) {
                found.push_back(d.statistic);
            }
            return found;
        };
        const std::vector<double> alone = statistics();
        auto other = std::async(std::launch::async, statistics);
        CPPUNIT_ASSERT(statistics() == alone && other.get() == alone);
    }

    void two_kinds_of_evidence_keep_pfa_and_either_detects()
    {
        constexpr std::size_t trials = 10'000;
        signal_template both = tone();
        both.features.push_back(std::make_shared<first_sample_feature>());
        const calibrated_judge white(both, noise_source::white());
        const std::vector<decision> quiet =
            white.judge_each(coloured_noise(trials * window, d_random), white.noise, 0.05);
        assert_rate(count_of(state::present, quiet), trials, 0.05);
        for (const decision& d : quiet) {
            CPPUNIT_ASSERT_EQUAL(d.p_value<0.05, d.statistic> d.threshold);
        }

        const auto judged = [&](const iq_samples& x) {
            return white.judge_each(x, white.noise, 1e-4)[0];
        };
        iq_samples click = coloured_noise(window, d_random);
        iq_samples carrier = with_tone(click, 0.2, 1);
        click[0] = 4; // not so large that it is blanked
        CPPUNIT_ASSERT(judged(click).verdict == state::present);
        CPPUNIT_ASSERT(judged(carrier).verdict == state::present);
        carrier[0] = { 0, 5 }; // detected by one kind, and plainly wrong to the other
        CPPUNIT_ASSERT(judged(carrier).reason.kind == cause::mismatch);
    }

    random_source d_random{ 0 };
};

CPPUNIT_TEST_SUITE_REGISTRATION(qa_scoring);

} // namespace gr::kernelsense
