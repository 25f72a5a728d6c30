#include "dsp/smoothing.h"

#include "simd/simd.h"

namespace gr::kernelsense {
namespace {

doubles with_margins(const doubles& values, index_t reach)
{
    const index_t size = values.size();
    doubles padded(size + 2 * reach);
    padded << values.tail(reach), values, values.head(reach);
    return padded;
}

} // namespace

doubles running_mean(const doubles& values, index_t reach)
{
    reach = std::min(reach, values.size());
    const doubles padded = with_margins(values, reach);
    // Extended precision, since a spectrum can span more decades than a running sum keeps.
    long double sum = padded.head(2 * reach).cast<long double>().sum();
    doubles means(values.size());
    for (index_t i = 0; i < values.size(); ++i) {
        sum += padded[i + 2 * reach];
        means[i] = static_cast<double>(sum / (2 * reach + 1));
        sum -= padded[i];
    }
    return means;
}

doubles running_median(const doubles& values, index_t reach)
{
    reach = std::min(reach, values.size());
    const doubles padded = with_margins(values, reach);
    const index_t step = std::max<index_t>(1, reach / 4);
    doubles medians(values.size());
    for (index_t i = 0; i < values.size(); i += step) {
        const index_t count = std::min(step, values.size() - i);
        medians.segment(i, count) =
            quantile(doubles(padded.segment(i + count / 2, 2 * reach + 1)), 0.5);
    }
    return medians;
}

doubles running_max(const doubles& values, index_t reach)
{
    const doubles padded = with_margins(values, reach);
    doubles peaks = values;
    for (index_t shift = 0; shift <= 2 * reach; ++shift) {
        peaks = peaks.max(padded.segment(shift, values.size()));
    }
    return peaks;
}

floats group_means(const Eigen::Ref<const floats>& values, index_t groups)
{
    floats means(groups);
    simd::row_means(rows_view<float>(values.data(), groups, values.size() / groups),
                    means.data());
    return means;
}

float value_at(const floats& values, double place)
{
    place = std::clamp(place, 0.0, values.size() - 1.0);
    const index_t below = std::min(static_cast<index_t>(place), values.size() - 2);
    return values[below] +
           static_cast<float>(place - below) * (values[below + 1] - values[below]);
}

floats regrouped(const floats& values, index_t groups)
{
    const index_t size = values.size();
    const double step = static_cast<double>(size) / groups;
    return floats::NullaryExpr(groups, [&](index_t k) {
        if (step >= 1) {
            const index_t first = std::lround(k * step);
            return values.segment(first, std::lround((k + 1) * step) - first).mean();
        }
        return value_at(values, (k + 0.5) * step - 0.5);
    });
}

index_t divisor_from(index_t size, index_t least)
{
    index_t divisor = std::min(least, size);
    while (size % divisor != 0) {
        ++divisor;
    }
    return divisor;
}

} // namespace gr::kernelsense
