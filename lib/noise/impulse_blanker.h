#pragma once

#include "base/dense.h"

namespace gr::kernelsense {

//! Turns down each block of samples that is far louder than those around it, by the inverse of
//! its power, which is the best weight for noise whose power varies.
void blank(Eigen::Map<floats> samples);

} // namespace gr::kernelsense
