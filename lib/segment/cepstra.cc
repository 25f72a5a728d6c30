#include "segment/cepstra.h"

#include "dsp/fourier.h"
#include "kernels/gram.h"

#include <volk/volk.h>

namespace gr::kernelsense {
namespace {

constexpr index_t frame = 400;
constexpr index_t hop = 160;
constexpr index_t transform_size = 512;
constexpr index_t bins = transform_size / 2 + 1;
constexpr index_t filters = 26;
constexpr index_t coefficients = 13;

matrix<float> mel_filters()
{
    const auto mel = [](double hertz) { return std::log1p(hertz / 700); };
    return matrix<float>::NullaryExpr(filters, bins, [&](index_t filter, index_t bin) {
        const double place = mel(bin * 16000.0 / transform_size) / mel(8000) * (filters + 1);
        return static_cast<float>(std::max(0.0, 1 - std::abs(place - (filter + 1))));
    });
}

//! The slope over two frames on each side.
matrix<float> differences(const matrix<float>& values)
{
    const auto at = [&](index_t t) {
        return values.row(std::clamp<index_t>(t, 0, values.rows() - 1));
    };
    matrix<float> slopes(values.rows(), values.cols());
    for (index_t t = 0; t < values.rows(); ++t) {
        slopes.row(t) = (at(t + 1) - at(t - 1) + 2 * (at(t + 2) - at(t - 2))) / 10;
    }
    return slopes;
}

} // namespace

matrix<float> mel_cepstra(sample_view sound)
{
    require(!sound.iq && sound.size >= frame,
            "sound must be real, and at least {} samples long", frame);
    require(array_of(sound).allFinite(), "the sound holds NaN or infinity");
    const index_t frames = (static_cast<index_t>(sound.size) - frame) / hop + 1;
    const floats window = hann_window(frame, false);
    const matrix<float> cosines =
        matrix<float>::NullaryExpr(coefficients, filters, [](index_t k, index_t filter) {
            return static_cast<float>(std::cos(pi * k * (filter + 0.5) / filters));
        });
    gram_columns<float> to_mel(kernel::linear(), view_of(mel_filters()));
    gram_columns<float> to_cepstrum(kernel::linear(), view_of(cosines));
    // Silence is floored relative to the whole, so that the gain changes nothing but c0's
    // offset.
    const float silence = 1e-6F * array_of(sound).square().mean() + 1e-30F;

    fourier transform(transform_size, false);
    matrix<float> cepstra(frames, coefficients);
    matrix<float> powers(96, bins);
    for (index_t first = 0; first < frames; first += powers.rows()) {
        const index_t count = std::min(powers.rows(), frames - first);
        for (index_t i = 0; i < count; ++i) {
            volk_32f_x2_multiply_32f(transform.samples().data(), sound.data + (first + i) * hop,
                                     window.data(), frame);
            transform.execute();
            volk_32fc_magnitude_squared_32f(&powers(i, 0), transform.bins().data(), bins);
        }
        const matrix<float> levels =
            (to_mel.evaluate(view_of(powers).slice(0, count)).array() + silence).log();
        to_cepstrum.evaluate(view_of(levels), &cepstra(first, 0), coefficients);
    }
    const matrix<float> slopes = differences(cepstra);
    matrix<float> all(frames, 3 * coefficients);
    all << cepstra, slopes, differences(slopes);
    return all;
}

} // namespace gr::kernelsense
