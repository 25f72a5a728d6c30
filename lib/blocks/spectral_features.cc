#include "blocks/frame_cutter.h"
#include "blocks/ports.h"
#include "dsp/spectrogram.h"

#include <gnuradio/kernelsense/spectral_features.h>

#include <volk/volk.h>

namespace gr::kernelsense {
namespace {

class spectral_features_impl : public spectral_features, public frame_cutter
{
public:
    spectral_features_impl(bool iq, std::size_t bins, std::size_t span)
        : gr::sync_decimator("spectral_features", sample_port(iq), sample_port(false, bins),
                             span),
          frame_cutter(iq, span, span), d_bins(bins), d_spectrum(bins, iq)
    {
    }

private:
    void emit(sample_view samples, float* out) override
    {
        const std::size_t span = decimation();
        const std::size_t spectra = samples.size / span;
        for (std::size_t i = 0; i < spectra; ++i) {
            d_spectrum.power(samples.slice(i * span, span), out + i * d_bins);
        }
        volk_32f_sqrt_32f(out, out, spectra * d_bins);
    }

    std::size_t d_bins;
    frame_psd d_spectrum;
};

} // namespace

spectral_features::sptr spectral_features::make(bool iq, std::size_t bins, std::size_t average)
{
    require_bins(bins);
    require(average >= 1 && average <= (std::size_t{ 1 } << 20) / bins,
            "average must be from 1 to {} frames of this size, not {}",
            (std::size_t{ 1 } << 20) / bins, average);
    return gnuradio::make_block_sptr<spectral_features_impl>(iq, bins,
                                                             bins * average * (iq ? 1 : 2));
}

} // namespace gr::kernelsense
