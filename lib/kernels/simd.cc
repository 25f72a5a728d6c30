#include "kernels/simd.h"

#include "kernels/require.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

// The tile keeps vectors in arrays, which the sizeless types of SVE and RISC-V do not allow.
#define HWY_DISABLED_TARGETS                                                                   \
    (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV | HWY_SSSE3)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/simd.cc"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gr::kernelsense::simd::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

constexpr std::size_t tile_rows = 6; // twelve sums and three operands fit sixteen registers

template <class D, class V>
HWY_INLINE V raised(D d, V base, int degree)
{
    V result = (degree & 1) != 0 ? base : hn::Set(d, 1);
    for (degree /= 2; degree > 0; degree /= 2) {
        base = hn::Mul(base, base);
        if ((degree & 1) != 0) {
            result = hn::Mul(result, base);
        }
    }
    return result;
}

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

template <class D, class V>
HWY_INLINE void store_up_to(D d, V value, hn::TFromD<D>* out, std::size_t room)
{
    if (room >= hn::Lanes(d)) {
        hn::StoreU(value, d, out);
    } else {
        HWY_ALIGN hn::TFromD<D> lanes[hn::MaxLanes(D())];
        hn::Store(value, d, lanes);
        std::copy_n(lanes, room, out);
    }
}

template <finish how, class D, class V>
HWY_INLINE V accumulate(D d, V x, V y, V sum)
{
    if constexpr (how == finish::chi2) {
        const V gap = hn::Sub(x, y);
        const V tiny = hn::Set(d, std::numeric_limits<hn::TFromD<D>>::min());
        return hn::NegMulAdd(gap, hn::Div(gap, hn::Max(hn::Add(hn::Abs(x), hn::Abs(y)), tiny)),
                             sum);
    } else {
        return hn::MulAdd(x, y, sum);
    }
}

//! Two vectors of sums for each of `height` rows: more columns, or the two parts of x^H y.
template <finish how, std::size_t height, class T>
HWY_INLINE void tile(const tile_job<T>& job, std::size_t row, std::size_t col)
{
    const hn::ScalableTag<T> d;
    using V = decltype(hn::Zero(d));
    constexpr bool paired = how == finish::modulus_power;
    constexpr std::size_t width = panel_width<T>;
    const std::size_t lanes = hn::Lanes(d);
    const std::size_t dims = job.x.cols;
    const std::size_t stride = job.x.stride;
    const T* x = job.x.row(row);
    const T* left = job.panels + col / width * width * dims * (paired ? 2 : 1) + col % width;
    const T* right = left + (paired ? width * dims : lanes);

    V sums[height][2];
#pragma GCC unroll 6
    for (std::size_t r = 0; r < height; ++r) {
        sums[r][0] = sums[r][1] = hn::Zero(d);
    }
    for (std::size_t k = 0; k < dims; ++k) {
        const V y0 = hn::LoadU(d, left + k * width);
        const V y1 = hn::LoadU(d, right + k * width);
#pragma GCC unroll 6
        for (std::size_t r = 0; r < height; ++r) {
            const V xk = hn::Set(d, x[r * stride + k]);
            sums[r][0] = accumulate<how>(d, xk, y0, sums[r][0]);
            sums[r][1] = accumulate<how>(d, xk, y1, sums[r][1]);
        }
    }

    const V offset = hn::Set(d, job.offset);
    const int degree = job.degree;
    const std::size_t room = job.columns - col;
    const std::size_t out_stride = job.out_stride;
    T* out = job.out + row * out_stride + col;
#pragma GCC unroll 2
    for (std::size_t half = 0; half < (paired ? 1 : 2); ++half) {
        if (half * lanes >= room) {
            break;
        }
#pragma GCC unroll 6
        for (std::size_t r = 0; r < height; ++r) {
            V value = sums[r][half];
            if constexpr (how == finish::power) {
                value = raised(d, hn::Add(value, offset), degree);
            } else if constexpr (paired) {
                value = hn::MulAdd(value, value, hn::Mul(sums[r][1], sums[r][1]));
                value = hn::Add(raised(d, value, degree / 2), offset);
            } else if constexpr (how == finish::gaussian) {
                const V terms = hn::Add(hn::Set(d, job.row_terms[row + r]),
                                        hn::LoadU(d, job.column_terms + col + half * lanes));
                value = decay(d, hn::Add(value, terms));
            } else if constexpr (how == finish::chi2) {
                value = decay(d, value);
            }
            store_up_to(d, value, out + r * out_stride + half * lanes, room - half * lanes);
        }
    }
}

template <finish how, class T>
void sweep(const tile_job<T>& job)
{
    const std::size_t step =
        hn::Lanes(hn::ScalableTag<T>()) * (how == finish::modulus_power ? 1 : 2);
    // Panels are taken in groups that stay in the second-level cache while all rows pass.
    const std::size_t group = std::max<std::size_t>(1, 2048 / job.x.cols) * panel_width<T>;
    for (std::size_t first = job.first_column; first < job.columns; first += group) {
        for (std::size_t row = 0; row < job.x.rows;) {
            const std::size_t height = job.x.rows - row >= tile_rows ? tile_rows : 1;
            const std::size_t end = std::min(
                { first + group, job.columns, job.lower_only ? row + height : job.columns });
            for (std::size_t col = first; col < end; col += step) {
                height == 1 ? tile<how, 1>(job, row, col) : tile<how, tile_rows>(job, row, col);
            }
            row += height;
        }
    }
}

template <class T>
void sweep_any(const tile_job<T>& job)
{
    switch (job.how) {
    case finish::product:
        return sweep<finish::product>(job);
    case finish::power:
        return sweep<finish::power>(job);
    case finish::modulus_power:
        return sweep<finish::modulus_power>(job);
    case finish::gaussian:
        return sweep<finish::gaussian>(job);
    case finish::chi2:
        return sweep<finish::chi2>(job);
    }
}

template <class T>
void symmetric_product(rows_view<T> lower, const T* v, T* out)
{
    const hn::ScalableTag<T> d;
    using V = decltype(hn::Zero(d));
    constexpr std::size_t height = 4;
    std::fill_n(out, lower.stride, T(0));
    for (std::size_t row = 0; row < lower.rows; row += height) {
        V sums[height];
        V weights[height];
#pragma GCC unroll 4
        for (std::size_t r = 0; r < height; ++r) {
            sums[r] = hn::Zero(d);
            weights[r] = hn::Set(d, v[row + r]);
        }
        for (std::size_t col = 0; col < row + height; col += hn::Lanes(d)) {
            const V along = hn::LoadU(d, v + col);
            V mirrored = hn::LoadU(d, out + col);
#pragma GCC unroll 4
            for (std::size_t r = 0; r < height; ++r) {
                const V entries = hn::LoadU(d, lower.row(row + r) + col);
                sums[r] = hn::MulAdd(entries, along, sums[r]);
                mirrored = hn::MulAdd(entries, weights[r], mirrored);
            }
            hn::StoreU(mirrored, d, out + col);
        }
#pragma GCC unroll 4
        for (std::size_t r = 0; r < height; ++r) {
            out[row + r] += hn::GetLane(hn::SumOfLanes(d, sums[r]));
        }
    }
}

template <std::size_t vectors, class D, class T>
HWY_INLINE std::size_t combine_columns(D d, rows_view<T> rows, const T* weights, T* out,
                                       std::size_t col)
{
    const std::size_t lanes = hn::Lanes(d);
    for (; col + vectors * lanes <= rows.cols; col += vectors * lanes) {
        decltype(hn::Zero(d)) sums[vectors];
#pragma GCC unroll 8
        for (auto& sum : sums) {
            sum = hn::Zero(d);
        }
        for (std::size_t i = 0; i < rows.rows; ++i) {
            const auto weight = hn::Set(d, weights[i]);
#pragma GCC unroll 8
            for (std::size_t k = 0; k < vectors; ++k) {
                sums[k] =
                    hn::MulAdd(weight, hn::LoadU(d, rows.row(i) + col + k * lanes), sums[k]);
            }
        }
#pragma GCC unroll 8
        for (std::size_t k = 0; k < vectors; ++k) {
            hn::StoreU(sums[k], d, out + col + k * lanes);
        }
    }
    return col;
}

template <class T>
void combine_rows(rows_view<T> rows, const T* weights, T* out)
{
    std::size_t col = combine_columns<8>(hn::ScalableTag<T>(), rows, weights, out, 0);
    col = combine_columns<2>(hn::ScalableTag<T>(), rows, weights, out, col);
    col = combine_columns<1>(hn::ScalableTag<T>(), rows, weights, out, col);
    col = combine_columns<1>(hn::CappedTag<T, 4>(), rows, weights, out, col);
    combine_columns<1>(hn::CappedTag<T, 1>(), rows, weights, out, col);
}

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

// Highway's dispatch tables cannot hold templates.
void gram_tiles_f(const tile_job<float>& job) { sweep_any(job); }
void gram_tiles_d(const tile_job<double>& job) { sweep_any(job); }
void symmetric_product_f(rows_view<float> l, const float* v, float* out)
{
    symmetric_product(l, v, out);
}
void symmetric_product_d(rows_view<double> l, const double* v, double* out)
{
    symmetric_product(l, v, out);
}
void combine_rows_f(rows_view<float> r, const float* w, float* out) { combine_rows(r, w, out); }
void combine_rows_d(rows_view<double> r, const double* w, double* out)
{
    combine_rows(r, w, out);
}

} // namespace gr::kernelsense::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::kernelsense::simd {

HWY_EXPORT(gram_tiles_f);
HWY_EXPORT(gram_tiles_d);
HWY_EXPORT(symmetric_product_f);
HWY_EXPORT(symmetric_product_d);
HWY_EXPORT(combine_rows_f);
HWY_EXPORT(combine_rows_d);
HWY_EXPORT(best_sum);
HWY_EXPORT(log_mean_exp);

template <>
void gram_tiles(const tile_job<float>& job)
{
    HWY_DYNAMIC_DISPATCH(gram_tiles_f)(job);
}
template <>
void gram_tiles(const tile_job<double>& job)
{
    HWY_DYNAMIC_DISPATCH(gram_tiles_d)(job);
}
template <>
void symmetric_product(rows_view<float> lower, const float* v, float* out)
{
    HWY_DYNAMIC_DISPATCH(symmetric_product_f)(lower, v, out);
}
template <>
void symmetric_product(rows_view<double> lower, const double* v, double* out)
{
    HWY_DYNAMIC_DISPATCH(symmetric_product_d)(lower, v, out);
}
template <>
void combine_rows(rows_view<float> rows, const float* weights, float* out)
{
    HWY_DYNAMIC_DISPATCH(combine_rows_f)(rows, weights, out);
}
template <>
void combine_rows(rows_view<double> rows, const double* weights, double* out)
{
    HWY_DYNAMIC_DISPATCH(combine_rows_d)(rows, weights, out);
}

double log_mean_exp(const float* values, std::size_t count)
{
    return HWY_DYNAMIC_DISPATCH(log_mean_exp)(values, count);
}

std::size_t best_sum(const double* a, const double* b, std::size_t count)
{
    return HWY_DYNAMIC_DISPATCH(best_sum)(a, b, count);
}

namespace {
const std::vector<int64_t>& usable_targets()
{
    static const std::vector<int64_t> found = hwy::SupportedAndGeneratedTargets();
    return found;
}
} // namespace

std::vector<std::string> targets()
{
    std::vector<std::string> names;
    for (const int64_t target : usable_targets()) {
        names.emplace_back(hwy::TargetName(target));
    }
    return names;
}

void use_target(const std::string& name)
{
    const auto names = targets();
    const auto at = std::find(names.begin(), names.end(), name);
    require(name.empty() || at != names.end(), "no SIMD target '{}' here: use {}", name,
            fmt::join(names, ", "));
    hwy::SetSupportedTargetsForTest(name.empty() ? 0 : usable_targets()[at - names.begin()]);
}

} // namespace gr::kernelsense::simd
#endif
