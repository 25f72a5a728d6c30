#pragma once

#include "base/dense.h"

namespace gr::kernelsense {

//! For 16 kHz mono sound: 13 mel cepstral coefficients of 25 ms every 10 ms, then their first
//! and second differences. A row for each frame.
matrix<float> mel_cepstra(sample_view sound);

} // namespace gr::kernelsense
