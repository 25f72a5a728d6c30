#include "scan/plane.h"

#include "noise/image_fit.h"
#include "simd/simd.h"

#include <volk/volk.h>

namespace gr::kernelsense {
namespace {

constexpr index_t kept_frames = 2 * scan_plane::kept_rows;

constexpr float unknowable = 1e15F; // the power expected in a spoiled row

//! Scaled so that the two frames of a row add up to the mean power. For IQ, every other sample
//! is negated, which puts the lowest frequency in the first bin.
floats scan_window(index_t length, bool iq)
{
    floats window = hann_window(length, iq) / static_cast<float>(std::sqrt(0.75 * length));
    for (index_t i = 2; iq && i < window.size(); i += 4) {
        window.segment<2>(i) *= -1;
    }
    return window;
}

} // namespace

scan_plane::scan_plane(index_t bins, bool iq)
    : d_bins(bins), d_iq(iq), d_window(scan_window(row_length(), iq)),
      d_transform(row_length(), iq, 2),
      d_kept(hwy::AllocateAligned<float>(2 * kept_frames * bins)), d_power(kept_rows * bins),
      d_expected(kept_rows * bins), d_states(kept_rows)
{
}

const std::complex<float>* scan_plane::frame(index_t index) const
{
    return reinterpret_cast<std::complex<float>*>(d_kept.get()) + index % kept_frames * d_bins;
}

std::complex<float>* scan_plane::frame_to_change(index_t index)
{
    return reinterpret_cast<std::complex<float>*>(d_kept.get()) + index % kept_frames * d_bins;
}

void scan_plane::add_frame(sample_view frame, bool sound)
{
    volk_32f_x2_multiply_32f(d_transform.samples().data(), frame.data, d_window.data(),
                             d_window.size());
    simd::copy_past_cache(d_transform.execute(d_frames % 2), d_bins, frame_to_change(d_frames));
    const index_t row = d_frames / 2;
    row_state& own = state(row);
    if (d_frames++ % 2 == 0) {
        own = { 1, !sound, false, false };
        return;
    }
    row_view cell(cells(d_power, row), d_bins);
    constexpr float most_power = 1e34F; // so that sums of cells stay finite
    const float total = simd::powers_of(d_transform.outputs().row(0),
                                        d_transform.outputs().row(1), d_bins, cell.data());
    own.is_spoiled = own.is_spoiled || !sound || !(total < most_power);
    own.is_silent = total == 0;
    if (own.is_spoiled) {
        cell.setZero();
        std::fill_n(frame_to_change(2 * row), d_bins, 0);
        std::fill_n(frame_to_change(2 * row + 1), d_bins, 0);
        claim(row) = unknowable;
    }
}

void scan_plane::measure(index_t row, float* out) const
{
    simd::powers_of(frame(2 * row), frame(2 * row + 1), d_bins, out);
}

void scan_plane::remove_dc(span rows)
{
    // The median, since a transmitter may be keyed at the centre. Silence has no offset.
    std::vector<index_t> frames;
    std::vector<float> reals;
    std::vector<float> imaginaries;
    for (index_t m = 2 * rows.first; m < 2 * rows.end; ++m) {
        if (const std::complex<float> dc = frame(m)[dc_bin()]; dc != 0.0F) {
            frames.push_back(m);
            reals.push_back(dc.real());
            imaginaries.push_back(dc.imag());
        }
    }
    if (frames.empty()) {
        return;
    }
    const std::complex<float> offset(quantile(reals, 0.5), quantile(imaginaries, 0.5));
    const span reached{ std::max<index_t>(0, dc_bin() - 1), dc_bin() + 2 }; // by a Hann window
    for (const index_t m : frames) {
        for (index_t bin = reached.first; bin < reached.end; ++bin) {
            frame_to_change(m)[bin] += bin == dc_bin() ? -offset : offset / 2.0F;
        }
    }
    for (index_t row = rows.first; row < rows.end; ++row) {
        for (index_t bin = reached.first; bin < reached.end; ++bin) {
            cells(d_power, row)[bin] =
                std::norm(frame(2 * row)[bin]) + std::norm(frame(2 * row + 1)[bin]);
        }
    }
}

void scan_plane::whiten(index_t row, const floats& inverse_floor, float gain)
{
    state(row).gain = gain;
    simd::scale(cells(d_power, row), inverse_floor.data(), 1 / gain, d_bins);
}

void scan_plane::subtract_image(index_t row, span bins, std::complex<float> imbalance,
                                const floats& inverse_floor)
{
    auto power = row_view(cells(d_power, row), d_bins).segment(bins.first, bins.size());
    power.setZero();
    for (const index_t m : { 2 * row, 2 * row + 1 }) {
        std::complex<float>* own = frame_to_change(m);
        for (index_t bin = bins.first; bin < bins.end; ++bin) {
            own[bin] -= times(imbalance, std::conj(own[d_bins - bin]));
        }
        power += Eigen::Map<complexes>(own + bins.first, bins.size()).abs2();
    }
    power *= inverse_floor.segment(bins.first, bins.size()) / gain(row);
}

scan_plane::row_view scan_plane::claim(index_t row)
{
    row_view own(cells(d_expected, row), d_bins);
    if (!std::exchange(state(row).is_claimed, true)) {
        own.setOnes();
    }

    return own;
}

void scan_plane::residual(index_t row, span bins, const float* foreseen, float* out) const
{
    const float* model = is_claimed(row) ? cells(d_expected, row) : foreseen;
    simd::residuals(cells(d_power, row) + bins.first,
                    model != nullptr ? model + bins.first : nullptr, bins.size(), out);
}

excess scan_plane::excess_in(const box& area, double level) const
{
    excess all;
    for (index_t row = area.rows.first; row < area.rows.end; ++row) {
        const auto [sum, weight] = simd::weighted_excess(
            cells(d_power, row) + area.bins.first,
            is_claimed(row) ? cells(d_expected, row) + area.bins.first : nullptr,
            static_cast<float>(level), area.bins.size());
        all += { sum, weight };
    }
    return all;
}

void scan_plane::excess_by_bin(const box& area, double level, float* sums, float* weights) const
{
    std::fill_n(sums, area.bins.size(), 0);
    std::fill_n(weights, area.bins.size(), 0);
    for (index_t row = area.rows.first; row < area.rows.end; ++row) {
        simd::add_weighted_excess(cells(d_power, row) + area.bins.first,
                                  is_claimed(row) ? cells(d_expected, row) + area.bins.first
                                                  : nullptr,
                                  static_cast<float>(level), area.bins.size(), sums, weights);
    }
}

} // namespace gr::kernelsense
