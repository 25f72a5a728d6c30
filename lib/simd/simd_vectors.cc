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

totals totals_of(const float* values, std::size_t count)
{
    const hn::ScalableTag<float> d;
    const std::size_t lanes = hn::Lanes(d);
    const std::size_t whole = count - count % (ways * lanes);
    decltype(hn::Zero(d)) sums[ways] = { hn::Zero(d), hn::Zero(d), hn::Zero(d), hn::Zero(d) };
    const auto first = hn::Set(d, count > 0 ? values[0] : 0);
    decltype(hn::Zero(d)) lows[2] = { first, first };
    decltype(hn::Zero(d)) highs[2] = { first, first };
    for (std::size_t i = 0; i < whole; i += ways * lanes) {
#pragma GCC unroll 4
        for (std::size_t way = 0; way < ways; ++way) {
            const auto next = hn::LoadU(d, values + i + way * lanes);
            sums[way] = hn::Add(sums[way], next);
            lows[way % 2] = hn::Min(lows[way % 2], next);
            highs[way % 2] = hn::Max(highs[way % 2], next);
        }
    }
    HWY_ALIGN float by_lane[2 * hn::MaxLanes(d)];
    hn::Store(hn::Add(sums[0], sums[2]), d, by_lane);
    hn::Store(hn::Add(sums[1], sums[3]), d, by_lane + lanes);
    std::array<float, 2> result{};
    for (std::size_t i = 0; i < 2 * lanes; i += 2) {
        result = { result[0] + by_lane[i], result[1] + by_lane[i + 1] };
    }
    totals all{ result, hn::GetLane(hn::MinOfLanes(d, hn::Min(lows[0], lows[1]))),
                hn::GetLane(hn::MaxOfLanes(d, hn::Max(highs[0], highs[1]))) };
    for (std::size_t i = whole; i < count; ++i) {
        all.even_and_odd[i % 2] += values[i];
        all.lowest = std::min(all.lowest, values[i]);
        all.highest = std::max(all.highest, values[i]);
    }
    return all;
}

float highest(const float* values, std::size_t count)
{
    const hn::ScalableTag<float> d;
    const std::size_t lanes = hn::Lanes(d);
    const std::size_t whole = count - count % (2 * lanes);
    auto even = hn::Set(d, values[0]);
    auto odd = even;
    for (std::size_t i = 0; i < whole; i += 2 * lanes) {
        even = hn::Max(even, hn::LoadU(d, values + i));
        odd = hn::Max(odd, hn::LoadU(d, values + i + lanes));
    }
    return std::accumulate(values + whole, values + count,
                           hn::GetLane(hn::MaxOfLanes(d, hn::Max(even, odd))),
                           [](float a, float b) { return std::max(a, b); });
}

std::size_t center_blocks(const float* values, std::size_t blocks,
                          std::array<float, 2> even_and_odd, std::array<float, 2> rails,
                          float* out, float* energies)
{
    const hn::CappedTag<float, energy_block / 2> d;
    const std::size_t lanes = hn::Lanes(d);
    HWY_ALIGN float pattern[2 * hn::MaxLanes(d)];
    for (std::size_t i = 0; i < 2 * lanes; ++i) {
        pattern[i] = even_and_odd[i % 2];
    }
    const auto first_mean = hn::Load(d, pattern);
    const auto second_mean = hn::Load(d, pattern + lanes);
    const auto low = hn::Set(d, rails[0]);
    const auto high = hn::Set(d, rails[1]);
    std::size_t at_rails = 0;
    for (std::size_t block = 0; block < blocks; ++block) {
        auto sum = hn::Zero(d);
#pragma GCC unroll 4
        for (std::size_t k = 0; k < energy_block; k += 2 * lanes) {
            const std::size_t i = block * energy_block + k;
            const auto a = hn::LoadU(d, values + i);
            const auto b = hn::LoadU(d, values + i + lanes);
            if (HWY_UNLIKELY(!hn::AllFalse(
                    d, hn::Or(hn::Eq(hn::Min(a, b), low), hn::Eq(hn::Max(a, b), high))))) {
                at_rails += hn::CountTrue(d, hn::Or(hn::Eq(a, low), hn::Eq(a, high))) +
                            hn::CountTrue(d, hn::Or(hn::Eq(b, low), hn::Eq(b, high)));
            }
            const auto first = hn::Sub(a, first_mean);
            const auto second = hn::Sub(b, second_mean);
            hn::StoreU(first, d, out + i);
            hn::StoreU(second, d, out + i + lanes);
            sum = hn::MulAdd(first, first, hn::MulAdd(second, second, sum));
        }
        energies[block] = hn::GetLane(hn::SumOfLanes(d, sum));
    }
    return at_rails;
}

float scale_by_ramps(rows_view<float> values, const float* weights, const float* gains,
                     float* out)
{
    const hn::ScalableTag<float> d;
    const std::size_t lanes = hn::Lanes(d);
    const std::size_t cols = values.cols;
    const auto places = hn::Add(hn::Iota(d, 0), hn::Set(d, 0.5F));
    auto peaks = hn::Zero(d);
    float peak = 0;
    for (std::size_t row = 0; row < values.rows; ++row) {
        const float slope = (gains[row + 1] - gains[row]) / static_cast<float>(cols);
        const auto start = hn::MulAdd(places, hn::Set(d, slope), hn::Set(d, gains[row]));
        // The last vector of a row overlaps the one before it.
        for (std::size_t next = 0; cols >= lanes && next < cols; next += lanes) {
            const std::size_t k = std::min(next, cols - lanes);
            const std::size_t i = row * cols + k;
            const auto scaled =
                hn::Mul(hn::Mul(hn::LoadU(d, values.data + i), hn::LoadU(d, weights + i)),
                        hn::Add(start, hn::Set(d, slope * static_cast<int>(k))));
            hn::StoreU(scaled, d, out + i);
            peaks = hn::Max(peaks, scaled);
        }
        for (std::size_t k = 0; cols < lanes && k < cols; ++k) {
            const std::size_t i = row * cols + k;
            out[i] = values.data[i] * weights[i] * (gains[row] + slope * (k + 0.5F));
            peak = std::max(peak, out[i]);
        }
    }
    return std::max(peak, hn::GetLane(hn::MaxOfLanes(d, peaks)));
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

void project(rows_view<float> basis, const float* values, float* out)
{
    const hn::ScalableTag<float> d;
    const std::size_t whole = basis.cols - basis.cols % hn::Lanes(d);
    std::fill_n(out, basis.cols, 0.0F);
    for (std::size_t i = 0; i < basis.rows; ++i) {
        const float* row = basis.row(i);
        auto sums = hn::Zero(d);
        for (std::size_t k = 0; k < whole; k += hn::Lanes(d)) {
            sums = hn::MulAdd(hn::LoadU(d, row + k), hn::LoadU(d, values + k), sums);
        }
        const float dot = std::inner_product(row + whole, row + basis.cols, values + whole,
                                             hn::GetLane(hn::SumOfLanes(d, sums)));
        for (std::size_t k = 0; k < whole; k += hn::Lanes(d)) {
            hn::StoreU(
                hn::MulAdd(hn::LoadU(d, row + k), hn::Set(d, dot), hn::LoadU(d, out + k)), d,
                out + k);
        }
        for (std::size_t k = whole; k < basis.cols; ++k) {
            out[k] += dot * row[k];
        }
    }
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

//! The sums of one vector's worth of rows.
template <std::size_t cols, class D>
HWY_INLINE auto row_sums(D d, const float* first)
{
    if constexpr (cols == 1) {
        return hn::LoadU(d, first);
    } else {
        const auto low = row_sums<cols / 2>(d, first);
        const auto high = row_sums<cols / 2>(d, first + cols / 2 * hn::Lanes(d));
#if HWY_TARGET == HWY_SCALAR
        return hn::Add(low, high);
#else
        return hn::Add(hn::ConcatEven(d, high, low), hn::ConcatOdd(d, high, low));
#endif
    }
}

//! For rows so short that summing the lanes of each would take longer than reading it.
template <std::size_t cols>
bool short_row_means(rows_view<float> rows, float* out)
{
    const hn::ScalableTag<float> d;
    if (rows.cols != cols || rows.rows % hn::Lanes(d) != 0) {
        return false;
    }
    for (std::size_t i = 0; i < rows.rows; i += hn::Lanes(d)) {
        hn::StoreU(hn::Mul(row_sums<cols>(d, rows.row(i)), hn::Set(d, 1.0F / cols)), d,
                   out + i);
    }
    return true;
}

// NOLINTBEGIN(bugprone-branch-clone): on a narrow target, the tags are one type
void row_means(rows_view<float> rows, float* out)
{
    if (short_row_means<2>(rows, out) || short_row_means<4>(rows, out) ||
        short_row_means<8>(rows, out) || short_row_means<16>(rows, out) ||
        short_row_means<32>(rows, out)) {
        return;
    }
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
    const float peak = highest(values, count);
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

HWY_EXPORT(totals_of);
HWY_EXPORT(highest);
HWY_EXPORT(project);
HWY_EXPORT(center_blocks);
HWY_EXPORT(scale_by_ramps);
HWY_EXPORT(subtract_and_square);
HWY_EXPORT(row_means);
HWY_EXPORT(best_sum);
HWY_EXPORT(log_mean_exp);

totals totals_of(const float* values, std::size_t count)
{
    return HWY_DYNAMIC_DISPATCH(totals_of)(values, count);
}

void project(rows_view<float> basis, const float* values, float* out)
{
    HWY_DYNAMIC_DISPATCH(project)(basis, values, out);
}

float highest(const float* values, std::size_t count)
{
    return HWY_DYNAMIC_DISPATCH(highest)(values, count);
}

std::size_t center_blocks(const float* values, std::size_t blocks,
                          std::array<float, 2> even_and_odd, std::array<float, 2> rails,
                          float* out, float* energies)
{
    return HWY_DYNAMIC_DISPATCH(center_blocks)(values, blocks, even_and_odd, rails, out,
                                               energies);
}

float scale_by_ramps(rows_view<float> values, const float* weights, const float* gains,
                     float* out)
{
    return HWY_DYNAMIC_DISPATCH(scale_by_ramps)(values, weights, gains, out);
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
