#pragma once

#include "base/json.h"
#include "evidence/baseband.h"

namespace gr::kernelsense {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(waveform_band, center, width, rate)

} // namespace gr::kernelsense
