// The scanner's passes over rows of a spectrogram.
#include "simd/simd.h"
#include "simd/simd_targets.h"

#include <algorithm>
#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/simd_plane.cc"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gr::kernelsense::simd::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

//! Calls step(tag, i) along `count` values: by whole vectors, and then by narrower ones.
template <class Step>
HWY_INLINE void along(std::size_t count, Step step)
{
    const hn::ScalableTag<float> whole;
    const hn::CappedTag<float, 4> few;
    std::size_t i = 0;
    for (; i + hn::Lanes(whole) <= count; i += hn::Lanes(whole)) {
        step(whole, i);
    }
    for (; i + hn::Lanes(few) <= count; i += hn::Lanes(few)) {
        step(few, i);
    }
    for (; i < count; ++i) {
        step(hn::CappedTag<float, 1>(), i);
    }
}

//! The sum of each two neighbours, in two vectors' worth of values.
template <class D, class V>
HWY_INLINE V paired([[maybe_unused]] D d, V low, V high)
{
#if HWY_TARGET == HWY_SCALAR
    return hn::Add(low, high);
#else
    return hn::Add(hn::ConcatEven(d, high, low), hn::ConcatOdd(d, high, low));
#endif
}

float powers_of(const std::complex<float>* first, const std::complex<float>* second,
                std::size_t count, float* out)
{
    const hn::ScalableTag<float> d;
    const auto* a = reinterpret_cast<const float*>(first);
    const auto* b = reinterpret_cast<const float*>(second);
    auto total = hn::Zero(d);
    for (std::size_t i = 0; i < count; i += hn::Lanes(d)) {
        const auto squares = [&](std::size_t at) HWY_ATTR {
            const auto x = hn::LoadU(d, a + at);
            const auto y = hn::LoadU(d, b + at);
            return hn::MulAdd(x, x, hn::Mul(y, y));
        };
        const auto powers = paired(d, squares(2 * i), squares(2 * i + hn::Lanes(d)));
        hn::StoreU(powers, d, out + i);
        total = hn::Add(total, powers);
    }
    return hn::GetLane(hn::SumOfLanes(d, total));
}

void copy_past_cache(const std::complex<float>* from, std::size_t count,
                     std::complex<float>* to)
{
    const hn::ScalableTag<float> d;
    for (std::size_t i = 0; i < 2 * count; i += hn::Lanes(d)) {
        hn::Stream(hn::LoadU(d, reinterpret_cast<const float*>(from) + i), d,
                   reinterpret_cast<float*>(to) + i);
    }
}

void scale(float* values, const float* weights, float gain, std::size_t count)
{
    along(count, [&](auto d, std::size_t i) HWY_ATTR {
        hn::StoreU(hn::Mul(hn::Mul(hn::LoadU(d, values + i), hn::LoadU(d, weights + i)),
                           hn::Set(d, gain)),
                   d, values + i);
    });
}

//! A claim has a margin, so a cell that falls short of it says no more than an empty one.
template <class D, class V>
HWY_INLINE V unexplained(D d, V power, V expected)
{
    return hn::Max(hn::Sub(power, expected), hn::Set(d, -1));
}

void residuals(const float* power, const float* expected, std::size_t count, float* out)
{
    along(count, [&](auto d, std::size_t i) HWY_ATTR {
        const auto own = hn::LoadU(d, power + i);
        if (expected == nullptr) {
            hn::StoreU(hn::Sub(own, hn::Set(d, 1)), d, out + i);
        } else {
            const auto model = hn::LoadU(d, expected + i);
            hn::StoreU(hn::Div(unexplained(d, own, model), model), d, out + i);
        }
    });
}

void add_weighted_excess(const float* power, const float* expected, float level,
                         std::size_t count, float* sums, float* weights)
{
    along(count, [&](auto d, std::size_t i) HWY_ATTR {
        auto weight = hn::Set(d, 1);
        auto model = weight;
        if (expected != nullptr) {
            model = hn::LoadU(d, expected + i);
            weight = hn::Div(hn::Set(d, 1 + level), hn::Add(model, hn::Set(d, level)));
            weight = hn::Mul(weight, weight);
        }
        hn::StoreU(hn::MulAdd(weight, unexplained(d, hn::LoadU(d, power + i), model),
                              hn::LoadU(d, sums + i)),
                   d, sums + i);
        hn::StoreU(hn::Add(weight, hn::LoadU(d, weights + i)), d, weights + i);
    });
}

std::array<float, 2> weighted_excess(const float* power, const float* expected, float level,
                                     std::size_t count)
{
    constexpr std::size_t piece = 16;
    const hn::CappedTag<float, piece> d;
    HWY_ALIGN float sums[piece] = {};
    HWY_ALIGN float weights[piece] = {};
    for (std::size_t i = 0; i < count; i += piece) {
        add_weighted_excess(power + i, expected != nullptr ? expected + i : nullptr, level,
                            std::min(piece, count - i), sums, weights);
    }
    auto sum = hn::Zero(d);
    auto weight = hn::Zero(d);
    for (std::size_t i = 0; i < piece; i += hn::Lanes(d)) {
        sum = hn::Add(sum, hn::Load(d, sums + i));
        weight = hn::Add(weight, hn::Load(d, weights + i));
    }
    return { hn::GetLane(hn::SumOfLanes(d, sum)), hn::GetLane(hn::SumOfLanes(d, weight)) };
}

void add_quiet(const float* power, const float* expected, std::size_t count, float* sums,
               float* counts)
{
    constexpr float most_expected =
        1.1F; // so a claim may hide 3% of the floor, given its margin
    along(count, [&](auto d, std::size_t i) HWY_ATTR {
        auto counted = hn::Set(d, 1);
        if (expected != nullptr) {
            counted = hn::IfThenElseZero(
                hn::Lt(hn::LoadU(d, expected + i), hn::Set(d, most_expected)), counted);
        }
        hn::StoreU(hn::MulAdd(counted, hn::LoadU(d, power + i), hn::LoadU(d, sums + i)), d,
                   sums + i);
        hn::StoreU(hn::Add(counted, hn::LoadU(d, counts + i)), d, counts + i);
    });
}

void add_and_keep(const float* values, std::size_t count, float* earlier, float* sums)
{
    along(count, [&](auto d, std::size_t i) HWY_ATTR {
        const auto own = hn::LoadU(d, values + i);
        hn::StoreU(hn::Add(own, hn::LoadU(d, earlier + i)), d, sums + i);
        hn::StoreU(own, d, earlier + i);
    });
}

void box_peaks(const float* cells, std::size_t count, float* halved, float* peaks)
{
    // All sums are made first: a load that straddles two recent stores has to wait for them.
    const hn::ScalableTag<float> d;
    const std::size_t lanes = hn::Lanes(d);
    const float* from = cells;
    float* to = halved;
    for (std::size_t size = count; size > 2; size /= 2, from = to, to += size) {
        std::size_t i = 0;
        for (; i + 2 * lanes <= size; i += 2 * lanes) {
            hn::StoreU(paired(d, hn::LoadU(d, from + i), hn::LoadU(d, from + i + lanes)), d,
                       to + i / 2);
        }
        for (; i < size; i += 2) {
            to[i / 2] = from[i] + from[i + 1];
        }
    }
    for (; count >= 2; count /= 2, cells = halved, halved += count) {
        float peak = cells[0] + cells[1];
        if (count >= 2 * lanes) {
            const auto sums = [&](std::size_t i) HWY_ATTR {
                return hn::Add(hn::LoadU(d, cells + i), hn::LoadU(d, cells + i + 1));
            };
            auto highest = hn::Max(sums(count - 2 * lanes), sums(count - 1 - lanes));
            for (std::size_t i = 0; i + 2 * lanes < count; i += 2 * lanes) {
                highest = hn::Max(highest, hn::Max(sums(i), sums(i + lanes)));
            }
            peak = hn::GetLane(hn::MaxOfLanes(d, highest));
        } else {
            for (std::size_t i = 1; i + 1 < count; ++i) {
                peak = std::max(peak, cells[i] + cells[i + 1]);
            }
        }
        *peaks++ = peak;
    }
}

float ranked(const float* values, std::size_t count, std::size_t rank)
{
    float found = -INFINITY;
    along(count, [&](auto d, std::size_t i) HWY_ATTR {
        const auto own = hn::LoadU(d, values + i);
        auto lower = hn::Zero(d);
        for (std::size_t j = 0; j < count; ++j) {
            lower = hn::Add(
                lower, hn::IfThenElseZero(hn::Lt(hn::Set(d, values[j]), own), hn::Set(d, 1)));
        }
        const auto low =
            hn::IfThenElse(hn::Le(lower, hn::Set(d, rank)), own, hn::Set(d, -INFINITY));
        found = std::max(found, hn::GetLane(hn::MaxOfLanes(d, low)));
    });
    return found;
}

} // namespace gr::kernelsense::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::kernelsense::simd {

HWY_EXPORT(powers_of);
HWY_EXPORT(copy_past_cache);
HWY_EXPORT(scale);
HWY_EXPORT(residuals);
HWY_EXPORT(add_weighted_excess);
HWY_EXPORT(weighted_excess);
HWY_EXPORT(add_quiet);
HWY_EXPORT(add_and_keep);
HWY_EXPORT(box_peaks);
HWY_EXPORT(ranked);

float powers_of(const std::complex<float>* first, const std::complex<float>* second,
                std::size_t count, float* out)
{
    return HWY_DYNAMIC_DISPATCH(powers_of)(first, second, count, out);
}

void copy_past_cache(const std::complex<float>* from, std::size_t count,
                     std::complex<float>* to)
{
    HWY_DYNAMIC_DISPATCH(copy_past_cache)(from, count, to);
}

void scale(float* values, const float* weights, float gain, std::size_t count)
{
    HWY_DYNAMIC_DISPATCH(scale)(values, weights, gain, count);
}

void residuals(const float* power, const float* expected, std::size_t count, float* out)
{
    HWY_DYNAMIC_DISPATCH(residuals)(power, expected, count, out);
}

void add_weighted_excess(const float* power, const float* expected, float level,
                         std::size_t count, float* sums, float* weights)
{
    HWY_DYNAMIC_DISPATCH(add_weighted_excess)(power, expected, level, count, sums, weights);
}

std::array<float, 2> weighted_excess(const float* power, const float* expected, float level,
                                     std::size_t count)
{
    return HWY_DYNAMIC_DISPATCH(weighted_excess)(power, expected, level, count);
}

void add_quiet(const float* power, const float* expected, std::size_t count, float* sums,
               float* counts)
{
    HWY_DYNAMIC_DISPATCH(add_quiet)(power, expected, count, sums, counts);
}

void add_and_keep(const float* values, std::size_t count, float* earlier, float* sums)
{
    HWY_DYNAMIC_DISPATCH(add_and_keep)(values, count, earlier, sums);
}

void box_peaks(const float* cells, std::size_t count, float* halved, float* peaks)
{
    HWY_DYNAMIC_DISPATCH(box_peaks)(cells, count, halved, peaks);
}

float ranked(const float* values, std::size_t count, std::size_t rank)
{
    return HWY_DYNAMIC_DISPATCH(ranked)(values, count, rank);
}

} // namespace gr::kernelsense::simd
#endif
