#include "simd/simd.h"
#include "simd/simd_targets.h"

#include <algorithm>
#include <limits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/simd_gram.cc"
#include <hwy/foreach_target.h>

#include "simd/simd_decay-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::kernelsense::simd::HWY_NAMESPACE {

constexpr std::size_t tile_rows = 6; // twelve sums and three operands fit sixteen registers

template <class D, class V>
HWY_INLINE V raised(D d, V base, int degree)
{
    if (HWY_LIKELY(degree <= 3)) {
        const V square = hn::Mul(base, base);
        return degree == 2 ? square : (degree == 1 ? base : hn::Mul(square, base));
    }
    V result = hn::Set(d, 1);
    for (; degree > 0; degree /= 2, base = hn::Mul(base, base)) {
        result = (degree & 1) != 0 ? hn::Mul(result, base) : result;
    }
    return result;
}

template <class D>
HWY_INLINE auto load_up_to(D d, const hn::TFromD<D>* in, std::size_t room)
{
    if (room >= hn::Lanes(d)) {
        return hn::LoadU(d, in);
    }
    HWY_ALIGN hn::TFromD<D> lanes[hn::MaxLanes(D())] = {};
    std::copy_n(in, room, lanes);
    return hn::Load(d, lanes);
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

//! The coordinates that one pass adds up. Between passes, the sums wait in the output.
struct coordinates {
    std::size_t first;
    std::size_t end;
};

//! Two vectors of sums for each of `height` rows: more columns, or the two parts of x^H y.
//! Only a `ragged` tile may overhang the last column.
template <finish how, std::size_t height, bool ragged, class T>
HWY_INLINE void tile(const tile_job<T>& job, std::size_t row, std::size_t col, coordinates pass)
{
    const hn::ScalableTag<T> d;
    using V = decltype(hn::Zero(d));
    constexpr bool paired = how == finish::modulus_power;
    constexpr std::size_t width = panel_width<T>;
    const std::size_t lanes = hn::Lanes(d);
    const std::size_t stride = job.x.stride;
    const std::size_t step = job.x_step;
    const T* x = job.x.row(row) + pass.first * step;
    const T* left =
        job.panels + col / width * width * job.depth * (paired ? 2 : 1) + col % width;
    const T* right = left + (paired ? width * job.depth : lanes);
    const std::size_t out_stride = job.out_stride;
    T* out = job.out + row * out_stride + col;
    const std::size_t columns = ragged ? job.columns - col : 2 * lanes;
    const std::size_t room[2] = { columns, columns - std::min(columns, lanes) };

    V sums[height][2];
#pragma GCC unroll 6
    for (std::size_t r = 0; r < height; ++r) {
        sums[r][0] = sums[r][1] = hn::Zero(d);
        if (pass.first > 0) {
            sums[r][0] = load_up_to(d, out + r * out_stride, room[0]);
            sums[r][1] = load_up_to(d, out + r * out_stride + lanes, room[1]);
        }
    }
    for (std::size_t k = pass.first; k < pass.end; ++k, x += step) {
        const V y0 = hn::LoadU(d, left + k * width);
        const V y1 = hn::LoadU(d, right + k * width);
#pragma GCC unroll 6
        for (std::size_t r = 0; r < height; ++r) {
            const V xk = hn::Set(d, x[r * stride]);
            sums[r][0] = accumulate<how>(d, xk, y0, sums[r][0]);
            sums[r][1] = accumulate<how>(d, xk, y1, sums[r][1]);
        }
    }

    const V offset = hn::Set(d, job.offset);
    const int degree = job.degree;
    const bool is_last = pass.end == job.x.cols;
#pragma GCC unroll 2
    for (std::size_t half = 0; half < (paired ? 1 : 2); ++half) {
        if (room[half] == 0) {
            break;
        }
#pragma GCC unroll 6
        for (std::size_t r = 0; r < height; ++r) {
            V value = sums[r][half];
            if constexpr (paired) {
                value = hn::MulAdd(value, value, hn::Mul(sums[r][1], sums[r][1]));
                value = hn::Add(raised(d, value, degree / 2), offset);
            } else if (how == finish::power && is_last) {
                value = raised(d, hn::Add(value, offset), degree);
            } else if (how == finish::gaussian && is_last) {
                const V terms = hn::Add(hn::Set(d, job.row_terms[row + r]),
                                        hn::LoadU(d, job.column_terms + col + half * lanes));
                value = decay(d, hn::Add(value, terms));
            } else if (how == finish::chi2 && is_last) {
                value = decay(d, value);
            }
            store_up_to(d, value, out + r * out_stride + half * lanes, room[half]);
        }
    }
}

template <finish how, class T>
void sweep_columns(const tile_job<T>& job, std::size_t first, std::size_t last,
                   coordinates pass)
{
    const std::size_t step =
        hn::Lanes(hn::ScalableTag<T>()) * (how == finish::modulus_power ? 1 : 2);
    const bool may_repeat = job.x.rows >= tile_rows && pass.end - pass.first == job.x.cols;
    for (std::size_t row = 0; row < job.x.rows;) {
        // Doing some rows twice is quicker than doing the last few one by one.
        row = may_repeat ? std::min(row, job.x.rows - tile_rows) : row;
        const std::size_t height = job.x.rows - row >= tile_rows ? tile_rows : 1;
        const std::size_t end =
            std::min(last, job.diagonal ? *job.diagonal + row + height : last);
        for (std::size_t col = first; col < end; col += step) {
            if (height == 1) {
                tile<how, 1, true>(job, row, col, pass);
            } else if (col + step > job.columns) {
                tile<how, tile_rows, true>(job, row, col, pass);
            } else {
                tile<how, tile_rows, false>(job, row, col, pass);
            }
        }
        row += height;
    }
}

template <finish how, class T>
void sweep(const tile_job<T>& job)
{
    // Panels are taken in pieces that stay in the second-level cache while all rows pass.
    constexpr std::size_t cached_coordinates = 2048;
    const std::size_t dims = job.x.cols;
    const std::size_t passes = how == finish::modulus_power ? 1 : (dims + 383) / 384;
    const std::size_t group =
        std::max<std::size_t>(1, cached_coordinates * passes / dims) * panel_width<T>;
    for (std::size_t pass = 0; pass < passes; ++pass) {
        for (std::size_t first = job.first_column; first < job.columns; first += group) {
            sweep_columns<how>(job, first, std::min(first + group, job.columns),
                               { pass * dims / passes, (pass + 1) * dims / passes });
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

template <class T>
void center_rows(rows_view<T> rows, const T* origin, T scale, T* out, T* terms)
{
    const hn::ScalableTag<T> d;
    const std::size_t whole = rows.cols - rows.cols % hn::Lanes(d);
    for (std::size_t i = 0; i < rows.rows; ++i, out += rows.cols) {
        const T* row = rows.row(i);
        auto squares = hn::Zero(d);
        for (std::size_t k = 0; k < whole; k += hn::Lanes(d)) {
            const auto moved = hn::Mul(hn::Sub(hn::LoadU(d, row + k), hn::LoadU(d, origin + k)),
                                       hn::Set(d, scale));
            hn::StoreU(moved, d, out + k);
            squares = hn::MulAdd(moved, moved, squares);
        }
        T square = hn::GetLane(hn::SumOfLanes(d, squares));
        for (std::size_t k = whole; k < rows.cols; ++k) {
            out[k] = (row[k] - origin[k]) * scale;
            square += out[k] * out[k];
        }
        terms[i] = square / -2;
    }
}

template <class T>
void row_dots(rows_view<T> a, const T* shift, rows_view<T> b, T* out)
{
    const hn::ScalableTag<T> d;
    const std::size_t whole = a.cols - a.cols % hn::Lanes(d);
    for (std::size_t i = 0; i < a.rows; ++i) {
        auto sums = hn::Zero(d);
        for (std::size_t k = 0; k < whole; k += hn::Lanes(d)) {
            sums = hn::MulAdd(hn::Add(hn::LoadU(d, a.row(i) + k), hn::LoadU(d, shift + k)),
                              hn::LoadU(d, b.row(i) + k), sums);
        }
        T sum = hn::GetLane(hn::SumOfLanes(d, sums));
        for (std::size_t k = whole; k < a.cols; ++k) {
            sum += (a.row(i)[k] + shift[k]) * b.row(i)[k];
        }
        out[i] = sum;
    }
}

double multiply_adds(std::size_t rounds)
{
    const hn::ScalableTag<float> d;
    volatile float unknown = 0.5F; // or the compiler would work it all out
    const auto half = hn::Set(d, unknown);
    decltype(hn::Zero(d)) sums[2 * tile_rows];
#pragma GCC unroll 12
    for (auto& sum : sums) {
        sum = hn::Set(d, unknown);
    }
    for (std::size_t round = 0; round < rounds; ++round) {
#pragma GCC unroll 12
        for (auto& sum : sums) {
            sum = hn::MulAdd(sum, half, half);
        }
    }
#pragma GCC unroll 12
    for (const auto& sum : sums) {
        unknown = hn::GetLane(sum);
    }
    return static_cast<double>(rounds * 2 * tile_rows * hn::Lanes(d));
}

// Highway's dispatch tables cannot hold templates.
constexpr auto& gram_tiles_f = sweep_any<float>;
constexpr auto& gram_tiles_d = sweep_any<double>;
constexpr auto& symmetric_product_f = symmetric_product<float>;
constexpr auto& symmetric_product_d = symmetric_product<double>;
constexpr auto& combine_rows_f = combine_rows<float>;
constexpr auto& combine_rows_d = combine_rows<double>;
constexpr auto& center_rows_f = center_rows<float>;
constexpr auto& center_rows_d = center_rows<double>;
constexpr auto& row_dots_f = row_dots<float>;
constexpr auto& row_dots_d = row_dots<double>;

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
HWY_EXPORT(center_rows_f);
HWY_EXPORT(center_rows_d);
HWY_EXPORT(row_dots_f);
HWY_EXPORT(row_dots_d);
HWY_EXPORT(multiply_adds);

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

template <>
void center_rows(rows_view<float> rows, const float* origin, float scale, float* out,
                 float* terms)
{
    HWY_DYNAMIC_DISPATCH(center_rows_f)(rows, origin, scale, out, terms);
}
template <>
void center_rows(rows_view<double> rows, const double* origin, double scale, double* out,
                 double* terms)
{
    HWY_DYNAMIC_DISPATCH(center_rows_d)(rows, origin, scale, out, terms);
}

template <>
void row_dots(rows_view<float> a, const float* shift, rows_view<float> b, float* out)
{
    HWY_DYNAMIC_DISPATCH(row_dots_f)(a, shift, b, out);
}
template <>
void row_dots(rows_view<double> a, const double* shift, rows_view<double> b, double* out)
{
    HWY_DYNAMIC_DISPATCH(row_dots_d)(a, shift, b, out);
}

double multiply_adds(std::size_t rounds) { return HWY_DYNAMIC_DISPATCH(multiply_adds)(rounds); }

} // namespace gr::kernelsense::simd
#endif
