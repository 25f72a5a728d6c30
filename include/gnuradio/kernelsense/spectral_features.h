#pragma once

#include <gnuradio/kernelsense/typed_block.h>
#include <gnuradio/sync_decimator.h>

namespace gr::kernelsense {

/*!
 * \brief Magnitude spectra, lowest frequency first, as vectors for the change detector.
 *
 * Each is the root of the mean power of `average` Hann frames. A frame is `bins` IQ samples,
 * or twice as many real ones. Tags are carried as the framer carries them.
 */
class spectral_features : virtual public gr::sync_decimator
{
public:
    using sptr = std::shared_ptr<spectral_features>;
    static constexpr std::size_t default_bins = 64;
    static constexpr std::size_t default_average = 4;

    static sptr make(bool iq, std::size_t bins = default_bins,
                     std::size_t average = default_average);
};

using spectral_features_c = typed_block<spectral_features, true>;
using spectral_features_f = typed_block<spectral_features, false>;

} // namespace gr::kernelsense
