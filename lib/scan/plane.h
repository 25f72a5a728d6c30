#pragma once

#include "dsp/fourier.h"
#include "noise/measurement.h"

#include <hwy/aligned_allocator.h>

#include <utility>

namespace gr::kernelsense {

//! A rectangle of the plane.
struct box {
    span rows;
    span bins;
};

//! The independent values that a cell is worth, among many. Its two Hann frames overlap, and so
//! do neighbouring bins.
constexpr double worth_of_cell = 0.95;

//! A weighted mean of the power that is not yet explained, in units of the floor.
struct excess {
    double sum = 0;
    double weight = 0; //!< cells, if none of them is claimed

    void operator+=(const excess& more)
    {
        sum += more.sum;
        weight += more.weight;
    }
    double mean() const { return sum / (weight + least_float); }
    //! Of the mean, if there is only noise.
    double error() const { return 1 / std::sqrt(worth_of_cell * weight + least_float); }
};

/*!
 * \brief The latest part of a stream's spectrogram, and how much of it has been explained.
 *
 * A row is the mean power of two Hann frames that overlap by half, from the lowest frequency
 * up. Frame m is centred on sample m * hop(). Once whitened, a cell of noise is one on average.
 * A signal that has been found claims its cells: it raises the power expected in them, so that
 * neither it nor its splatter is found again, and they count for less as evidence of others.
 */
class scan_plane
{
public:
    static constexpr index_t block_rows = 16; //!< the plane is searched in whole blocks
    static constexpr index_t kept_rows = 1024 + block_rows;
    using row_view = Eigen::Map<floats>;

    scan_plane(index_t bins, bool iq);

    index_t bins() const { return d_bins; }
    bool iq() const { return d_iq; }
    index_t row_length() const { return d_iq ? d_bins : 2 * d_bins; } //!< samples
    index_t hop() const { return row_length() / 2; }
    index_t dc_bin() const { return d_iq ? d_bins / 2 : 0; }
    //! Those that are whole, and still kept.
    span rows() const
    {
        return { std::max<index_t>(0, d_frames / 2 - kept_rows), d_frames / 2 };
    }

    void clear() { d_frames = 0; }
    //! Takes row_length() samples. A frame that is not `sound` spoils its row.
    void add_frame(sample_view frame, bool sound);
    //! Takes the receiver's constant offset out of rows that are not yet whitened.
    void remove_dc(span rows);
    void whiten(index_t row, const floats& inverse_floor, float gain);

    //! Takes from some bins of a whitened row this much of their mirrors' conjugates.
    void subtract_image(index_t row, span bins, std::complex<float> imbalance,
                        const floats& inverse_floor);

    bool is_spoiled(index_t row) const { return state(row).is_spoiled; }
    bool is_judged(index_t row) const { return !is_spoiled(row) && !state(row).is_silent; }
    bool is_claimed(index_t row) const { return state(row).is_claimed; }
    float gain(index_t row) const { return state(row).gain; }
    const std::complex<float>* frame(index_t index) const;
    //! A row's power, as it was before whitening.
    void measure(index_t row, float* out) const;
    Eigen::Map<const floats> power(index_t row) const
    {
        return { cells(d_power, row), d_bins };
    }
    //! Of a row that is claimed.
    Eigen::Map<const floats> expected(index_t row) const
    {
        return { cells(d_expected, row), d_bins };
    }
    //! The same, to be raised.
    row_view claim(index_t row);

    //! What is unexplained over what is expected, which is zero on average in noise.
    //! `foreseen`, if not null, is expected in a row that has no claim.
    void residual(index_t row, span bins, const float* foreseen, float* out) const;
    //! Cells count as much as they can tell of a signal whose excess is `level`.
    excess excess_in(const box& area, double level) const;
    //! The same for each bin.
    void excess_by_bin(const box& area, double level, float* sums, float* weights) const;

private:
    struct row_state {
        float gain = 1;
        bool is_spoiled = false;
        bool is_claimed = false;
        bool is_silent = false;
    };

    const row_state& state(index_t row) const { return d_states[row % kept_rows]; }
    row_state& state(index_t row) { return d_states[row % kept_rows]; }
    template <class Cells>
    auto cells(Cells& all, index_t row) const -> decltype(all.data())
    {
        return all.data() + row % kept_rows * d_bins;
    }
    std::complex<float>* frame_to_change(index_t index);

    index_t d_bins;
    bool d_iq;
    floats d_window;
    fourier d_transform;                       //!< with an output for each frame of a row
    hwy::AlignedFreeUniquePtr<float[]> d_kept; //!< frames
    floats d_power;
    floats d_expected;
    std::vector<row_state> d_states;

    index_t d_frames = 0;
};

} // namespace gr::kernelsense
