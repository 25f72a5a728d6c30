// Highway compiles this once for each target, so the guard flips with each pass.
#if defined(KERNELSENSE_SIMD_DECAY) == defined(HWY_TARGET_TOGGLE)
#ifdef KERNELSENSE_SIMD_DECAY
#undef KERNELSENSE_SIMD_DECAY
#else
#define KERNELSENSE_SIMD_DECAY
#endif

#include <hwy/highway.h>

#include <array>
#include <cmath>

HWY_BEFORE_NAMESPACE();
namespace gr::kernelsense::simd::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

constexpr std::array<double, 13> exp2_series = [] {
    std::array<double, 13> terms{ 1 };
    for (std::size_t k = 1; k < terms.size(); ++k) {
        terms[k] = terms[k - 1] * M_LN2 / k;
    }
    return terms;
}();

//! exp(x) for x <= 0. The floor keeps later products clear of slow subnormal numbers.
template <class D, class V>
HWY_INLINE V decay(D d, V x)
{
    // Highway's Exp spends most of its time on cases that cannot arise here. Adding `shift`
    // rounds the power of two into the low bits, and a series gives the rest.
    using T = hn::TFromD<D>;
    constexpr bool single = sizeof(T) == 4;
    constexpr int mantissa = single ? 23 : 52;
    constexpr int terms = single ? 6 : 12;
    const hn::RebindToSigned<D> integers;
    const V shift = hn::Set(d, static_cast<T>(3ULL << (mantissa - 1)) + (single ? 127 : 1023));
    const V log2_e = hn::Set(d, static_cast<T>(M_LOG2E));
    x = hn::Max(hn::Min(x, hn::Zero(d)), hn::Set(d, single ? -60 : -600));
    const V rounded = hn::MulAdd(x, log2_e, shift);
    const V rest = hn::MulAdd(x, log2_e, hn::Sub(shift, rounded));
    V series = hn::Set(d, static_cast<T>(exp2_series[terms]));
#pragma GCC unroll 12
    for (int k = terms - 1; k >= 0; --k) {
        series = hn::MulAdd(series, rest, hn::Set(d, static_cast<T>(exp2_series[k])));
    }
    return hn::Mul(series,
                   hn::BitCast(d, hn::ShiftLeft<mantissa>(hn::BitCast(integers, rounded))));
}

} // namespace gr::kernelsense::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
