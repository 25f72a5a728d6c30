#include "simd/simd.h"
#include "simd/simd_targets.h"

#include <algorithm>
#include <limits>
#include <numeric>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/simd_vectors.cc"
#include <hwy/foreach_target.h>

#include "simd/simd_decay-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::kernelsense::simd::HWY_NAMESPACE {

// Four sums at once hide the latency of an addition, and keep I and Q in lanes of their own.
constexpr std::size_t ways = 4;

std::array<float, 2> even_and_odd_sums(const float* values, std::size_t count)
{
    const hn::ScalableTag<float> d;
    const std::size_t lanes = hn::Lanes(d);
    const std::size_t whole = count - count % (ways * lanes);
    decltype(hn::Zero(d)) sums[ways] = { hn::Zero(d), hn::Zero(d), hn::Zero(d), hn::Zero(d) };
    for (std::size_t i = 0; i < whole; i += ways * lanes) {
#pragma GCC unroll 4
        for (std::size_t way = 0; way < ways; ++way) {
            sums[way] = hn::Add(sums[way], hn::LoadU(d, values + i + way * lanes));
        }
    }
    HWY_ALIGN float by_lane[2 * hn::MaxLanes(d)];
    hn::Store(hn::Add(sums[0], sums[2]), d, by_lane);
    hn::Store(hn::Add(sums[1], sums[3]), d, by_lane + lanes);
    std::array<float, 2> result{};
    for (std::size_t i = 0; i < 2 * lanes; i += 2) {
        result = { result[0] + by_lane[i], result[1] + by_lane[i + 1] };
    }
    for (std::size_t i = whole; i < count; ++i) {
        result[i % 2] += values[i];
    }
    return result;
}

float subtract_and_square(const float* values, std::size_t count,
                          std::array<float, 2> even_and_odd, float* out)
{
    const hn::ScalableTag<float> d;
    const std::size_t lanes = hn::Lanes(d);
    const std::size_t whole = count - count % (ways * lanes);
    HWY_ALIGN float pattern[2 * hn::MaxLanes(d)];
    for (std::size_t i = 0; i < 2 * lanes; ++i) {
        pattern[i] = even_and_odd[i % 2];
    }
    decltype(hn::Zero(d)) sums[ways] = { hn::Zero(d), hn::Zero(d), hn::Zero(d), hn::Zero(d) };
    for (std::size_t i = 0; i < whole; i += ways * lanes) {
#pragma GCC unroll 4
        for (std::size_t way = 0; way < ways; ++way) {
            const auto left = hn::Sub(hn::LoadU(d, values + i + way * lanes),
                                      hn::Load(d, pattern + way % 2 * lanes));
            hn::StoreU(left, d, out + i + way * lanes);
            sums[way] = hn::MulAdd(left, left, sums[way]);
        }
    }
    float sum = hn::GetLane(
        hn::SumOfLanes(d, hn::Add(hn::Add(sums[0], sums[1]), hn::Add(sums[2], sums[3]))));
    for (std::size_t i = whole; i < count; ++i) {
        out[i] = values[i] - even_and_odd[i % 2];
        sum += out[i] * out[i];
    }
    return sum;
}

template <class D>
HWY_INLINE void row_means_by(D d, rows_view<float> rows, float* out)
{
    const std::size_t whole = rows.cols - rows.cols % hn::Lanes(d);
    const float share = 1.0F / static_cast<float>(rows.cols);
    for (std::size_t i = 0; i < rows.rows; ++i) {
        const float* row = rows.row(i);
        auto sums = hn::LoadU(d, row);
        for (std::size_t k = hn::Lanes(d); k < whole; k += hn::Lanes(d)) {
            sums = hn::Add(sums, hn::LoadU(d, row + k));
        }
        out[i] = share * std::accumulate(row + whole, row + rows.cols,
                                         hn::GetLane(hn::SumOfLanes(d, sums)));
    }
}

// NOLINTBEGIN(bugprone-branch-clone): on a narrow target, the tags are one type
void row_means(rows_view<float> rows, float* out)
{
    if (rows.cols == 1) {
        std::copy_n(rows.data, rows.rows, out);
    } else if (rows.cols < 4) {
        row_means_by(hn::CappedTag<float, 1>(), rows, out);
    } else if (rows.cols < 64 || (rows.cols < 256 && rows.cols % 16 > 4)) {
        row_means_by(hn::CappedTag<float, 4>(), rows, out); // leaves less to the scalar tail
    } else {
        row_means_by(hn::ScalableTag<float>(), rows, out);
    }
}
// NOLINTEND(bugprone-branch-clone)

std::size_t best_sum(const double* a, const double* b, std::size_t count)
{
    // Stretches are compared by their peaks alone, and only the best is searched.
    const hn::ScalableTag<double> d;
    const std::size_t lanes = hn::Lanes(d);
    const std::size_t stretch = 16 * lanes;
    const std::size_t whole = count - count % stretch;
    double peak = -std::numeric_limits<double>::infinity();
    std::size_t from = 0;
    for (std::size_t first = 0; first < whole; first += stretch) {
        auto peaks = hn::Add(hn::LoadU(d, a + first), hn::LoadU(d, b + first));
#pragma GCC unroll 16
        for (std::size_t i = lanes; i < stretch; i += lanes) {
            peaks = hn::Max(peaks,
                            hn::Add(hn::LoadU(d, a + first + i), hn::LoadU(d, b + first + i)));
        }
        if (!hn::AllFalse(d, hn::Gt(peaks, hn::Set(d, peak)))) {
            peak = hn::GetLane(hn::MaxOfLanes(d, peaks));
            from = first;
        }
    }
    while (from < whole && a[from] + b[from] < peak) {
        ++from;
    }
    for (std::size_t i = whole; i < count; ++i) {
        if (a[i] + b[i] > peak) {
            peak = a[i] + b[i];
            from = i;
        }
    }
    return from;
}

double log_mean_exp(const float* values, std::size_t count)
{
    const hn::ScalableTag<float> d;
    const std::size_t whole = count - count % hn::Lanes(d);
    auto peaks = hn::Set(d, values[0]);
    for (std::size_t i = 0; i < whole; i += hn::Lanes(d)) {
        peaks = hn::Max(peaks, hn::LoadU(d, values + i));
    }
    float peak = hn::GetLane(hn::MaxOfLanes(d, peaks));
    for (std::size_t i = whole; i < count; ++i) {
        peak = std::max(peak, values[i]);
    }

    auto sums = hn::Zero(d);
    for (std::size_t i = 0; i < whole; i += hn::Lanes(d)) {
        sums = hn::Add(sums, decay(d, hn::Sub(hn::LoadU(d, values + i), hn::Set(d, peak))));
    }
    float sum = hn::GetLane(hn::SumOfLanes(d, sums));
    for (std::size_t i = whole; i < count; ++i) {
        sum += std::exp(values[i] - peak);
    }
    return static_cast<double>(peak) + std::log(sum / static_cast<float>(count));
}

} // namespace gr::kernelsense::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::kernelsense::simd {

HWY_EXPORT(even_and_odd_sums);
HWY_EXPORT(subtract_and_square);
HWY_EXPORT(row_means);
HWY_EXPORT(best_sum);
HWY_EXPORT(log_mean_exp);

std::array<float, 2> even_and_odd_sums(const float* values, std::size_t count)
{
    return HWY_DYNAMIC_DISPATCH(even_and_odd_sums)(values, count);
}

float subtract_and_square(const float* values, std::size_t count,
                          std::array<float, 2> even_and_odd, float* out)
{
    return HWY_DYNAMIC_DISPATCH(subtract_and_square)(values, count, even_and_odd, out);
}

void row_means(rows_view<float> rows, float* out)
{
    HWY_DYNAMIC_DISPATCH(row_means)(rows, out);
}

std::size_t best_sum(const double* a, const double* b, std::size_t count)
{
    return HWY_DYNAMIC_DISPATCH(best_sum)(a, b, count);
}

double log_mean_exp(const float* values, std::size_t count)
{
    return HWY_DYNAMIC_DISPATCH(log_mean_exp)(values, count);
}

} // namespace gr::kernelsense::simd
#endif
