#pragma once

#include "base/dense.h"
#include "base/random.h"
#include "stats/laws.h"

#include <gnuradio/kernelsense/signal_template.h>

#include <cppunit/extensions/HelperMacros.h>

// What the tests of sensing share.
namespace gr::kernelsense {

using iq_samples = std::vector<std::complex<float>>;

inline sample_view view_of(const iq_samples& x) { return { x.data(), x.size() }; }

//! White noise of unit power through the filter 1 + echo / z, whose PSD is known exactly.
inline iq_samples coloured_noise(std::size_t count, random_source& random, float echo = 0)
{
    iq_samples x(count);
    std::complex<float> last;
    for (std::complex<float>& value : x) {
        const auto real = static_cast<float>(random.normal());
        const auto next =
            std::complex<float>(real, static_cast<float>(random.normal())) / std::sqrt(2.0F);
        value = next + echo * last;
        last = next;
    }
    return x;
}

inline iq_samples with_tone(iq_samples x, double cycles, double amplitude)
{
    for (std::size_t i = 0; i < x.size(); ++i) {
        x[i] += std::polar(amplitude, 2 * pi * cycles * i);
    }
    return x;
}

inline signal_template learned_from(const iq_samples& x, double sample_rate)
{
    learner from(sample_rate, {});
    from.push(view_of(x));
    return from.finish();
}

//! Within the two-sided binomial bounds that chance passes once in 10,000 runs.
inline void assert_rate(double count, double trials, double p)
{
    CPPUNIT_ASSERT_MESSAGE(fmt::format("{} of {} is too many for {}", count, trials, p),
                           binomial_tail(trials, p, count) > 5e-5);
    CPPUNIT_ASSERT_MESSAGE(fmt::format("{} of {} is too few for {}", count, trials, p),
                           binomial_tail(trials, p, count + 1) < 1 - 5e-5);
}

} // namespace gr::kernelsense
