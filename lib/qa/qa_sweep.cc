// The sweep controller, against a radio that the test plays itself.
#include "signals.h"
#include "survey/sweep_controller.h"

namespace gr::kernelsense {
namespace {

constexpr double rate = 1e6;
constexpr std::size_t window = 1024;
constexpr std::size_t settling = 500;

//! Three channels, of which the second holds a strong carrier. Each takes one stop.
class test_sweep
{
public:
    //! The radio obeys `delay` samples after a command, and reaches no higher than `highest`.
    test_sweep(bool tagged, std::size_t delay, double highest = INFINITY)
        : controller(
              { { "a", 100e6, 3e5, {} }, { "b", 101e6, 3e5, {} }, { "c", 102e6, 3e5, {} } },
              { rate, window, 3, 2, default_pfa, settling / rate, tagged, 0.02 },
              [](std::size_t) { return noise_source::white(); },
              { [this](double frequency) { return command(frequency); },
                [this](const decision& d, const std::string& channel, std::uint64_t) {
                    decisions.push_back(d);
                    states += channel + name_of(d.verdict)[0];
                },
                {} }),
          d_tags(tagged), d_delay(delay), d_highest(highest)
    {
    }

    void play(std::size_t count)
    {
        std::vector<radio_mark> marks;
        iq_samples samples = coloured_noise(count, d_random);
        for (std::complex<float>& sample : samples) {
            if (d_sent == d_obeys_at) {
                d_tuning = std::min(commands.back(), d_highest);
                if (d_tags) {
                    marks.push_back({ d_sent, {}, {}, d_tuning });
                }
            }
            const double cycles = (101e6 - d_tuning) / rate;
            sample +=
                std::polar(std::abs(cycles) < 0.5 ? 3.0 : 0.0, 2 * pi * cycles * d_sent++);
        }
        controller.push(view_of(samples), marks);
    }

    void play_to_the_end(std::size_t chunk)
    {
        while (!controller.has_ended()) {
            CPPUNIT_ASSERT(d_sent < 1'000'000);
            play(chunk);
        }
    }

    sweep_controller controller;
    std::vector<double> commands;
    std::vector<decision> decisions;
    std::string states; //!< each decision's channel, and its state's first letter

private:
    std::uint64_t command(double frequency)
    {
        commands.push_back(frequency);
        d_obeys_at = d_sent + d_delay;
        return d_sent;
    }

    bool d_tags;
    std::size_t d_delay;
    double d_highest;
    random_source d_random{ 0 };
    std::uint64_t d_sent = 0;
    std::uint64_t d_obeys_at = UINT64_MAX;
    double d_tuning = 0;
};

const std::string one_sweep = "aaaaaabobobocacaca";

} // namespace

class qa_sweep : public CppUnit::TestFixture
{
    CPPUNIT_TEST_SUITE(qa_sweep);
    CPPUNIT_TEST(it_waits_for_the_tag_however_the_stream_is_cut);
    CPPUNIT_TEST(with_no_tags_it_waits_out_the_settling_time);
    CPPUNIT_TEST(a_channel_out_of_reach_is_invalid);
    CPPUNIT_TEST(a_radio_that_never_answers_ends_it);
    CPPUNIT_TEST(a_repeated_retune_loses_and_doubles_no_window);
    CPPUNIT_TEST_SUITE_END();

    void it_waits_for_the_tag_however_the_stream_is_cut()
    {
        for (const std::size_t chunk : { 1, 333, 7000 }) {
            test_sweep sweep(true, 5000);
            sweep.play_to_the_end(chunk);
            CPPUNIT_ASSERT_EQUAL(one_sweep + one_sweep, sweep.states);
            CPPUNIT_ASSERT_EQUAL(std::uint64_t{ chunk + 5000 + settling },
                                 sweep.decisions[0].start);
            CPPUNIT_ASSERT_EQUAL(std::size_t{ 6 }, sweep.commands.size());
            CPPUNIT_ASSERT_EQUAL(101e6 - 1.5e5, sweep.commands[1]);
        }
    }

    void with_no_tags_it_waits_out_the_settling_time()
    {
        test_sweep sweep(false, settling);
        sweep.play_to_the_end(4000);
        CPPUNIT_ASSERT_EQUAL(one_sweep + one_sweep, sweep.states);
        CPPUNIT_ASSERT(!sweep.controller.counters().samples_lost);
    }

    void a_channel_out_of_reach_is_invalid()
    {
        test_sweep sweep(true, 100, 101.5e6);
        sweep.play_to_the_end(1000);
        CPPUNIT_ASSERT_EQUAL(std::string("aaaaaabobobocicici"), sweep.states.substr(0, 18));
        CPPUNIT_ASSERT(sweep.decisions.back().reason.kind == cause::wrong_tuning);
        CPPUNIT_ASSERT_EQUAL(std::uint64_t{ 6 }, sweep.controller.counters().lost);
    }

    void a_radio_that_never_answers_ends_it()
    {
        test_sweep sweep(true, 1'000'000);
        CPPUNIT_ASSERT_THROW(sweep.play_to_the_end(1000), std::invalid_argument);
        CPPUNIT_ASSERT(sweep.controller.has_ended());
        CPPUNIT_ASSERT_EQUAL(std::string("aiaiaibibibicicici"), sweep.states);
    }

    void a_repeated_retune_loses_and_doubles_no_window()
    {
        test_sweep sweep(true, 100);
        sweep.play(100);
        sweep.play(2000);
        sweep.controller.repeat_retune();
        sweep.play_to_the_end(1000);
        CPPUNIT_ASSERT_EQUAL(one_sweep + one_sweep, sweep.states);
        CPPUNIT_ASSERT_EQUAL(sweep.commands[0], sweep.commands[1]);
        CPPUNIT_ASSERT_EQUAL(std::uint64_t{ 200 + settling }, sweep.decisions[0].start);
    }
};

CPPUNIT_TEST_SUITE_REGISTRATION(qa_sweep);

} // namespace gr::kernelsense
