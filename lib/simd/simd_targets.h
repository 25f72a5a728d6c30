#pragma once

#include <string>
#include <vector>

// The tile keeps vectors in arrays, which the sizeless types of SVE and RISC-V do not allow.
#define HWY_DISABLED_TARGETS                                                                   \
    (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV | HWY_SSSE3)

namespace gr::kernelsense::simd {

//! The instruction sets that were compiled and that this processor has, best first.
std::vector<std::string> targets();

//! Forces one of targets(), or with "" the best. For tests and benchmarks.
void use_target(const std::string& name);

} // namespace gr::kernelsense::simd
