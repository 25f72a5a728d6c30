#pragma once

#include "dsp/fourier.h"
#include "noise/measurement.h"

namespace gr::kernelsense {

constexpr double usual_clock_error = 65e-6; //!< of a cheap receiver, as a ratio each way
//! A rate that is off by less than this ratio is as good as any receiver's clock.
constexpr double exact_rate = 2e-6;

//! Where a waveform lies, and the rate at which its lags and sequences are whole samples.
struct waveform_band {
    double center = 0; //!< Hz from the centre of the stream
    double width = 0;  //!< Hz
    double rate = 0;   //!< at least the width

    //! Hz of it that a layout judges.
    double width_in(const spectrum_layout& layout) const;
    //! Throws std::invalid_argument if it is out of range.
    void validate() const;
};

/*!
 * \brief One channel of a window, as IQ samples at the channel's own rate.
 *
 * It is made from the measurement's bins, so it has no DC, impulses or image. Each thread needs
 * its own.
 */
class baseband
{
public:
    //! A `flat` one is whitened, and has no lines or narrow signals. Its power is about one.
    baseband(const spectrum_layout& layout, const waveform_band& band, bool flat);

    //! The samples of a whole window.
    static index_t size_of(const spectrum_layout& layout, const waveform_band& band);
    //! With the channel moved by `offset` Hz. It gives at least the `wanted` samples, if the
    //! window has them. They last until the next call.
    Eigen::Map<const complexes>
    operator()(const measurement& window, double offset,
               index_t wanted = Eigen::NumTraits<index_t>::highest());
    //! Hz at which the channel's centre came out. It is moved by whole bins only.
    double residual() const { return d_residual; }

private:
    void weigh(const Eigen::Ref<const floats>& psd);

    spectrum_layout d_layout;
    waveform_band d_band;
    bool d_flat;
    double d_each; //!< samples for each segment
    fourier d_backward;
    floats d_gains;
    complexes d_joined;
    complexes d_resampled;
    double d_residual = 0;
};

} // namespace gr::kernelsense
