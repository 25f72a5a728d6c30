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
    static sptr make(bool iq, std::size_t bins = 64, std::size_t average = 4);
};

using spectral_features_c = typed_block<spectral_features, true>;
using spectral_features_f = typed_block<spectral_features, false>;

} // namespace gr::kernelsense
