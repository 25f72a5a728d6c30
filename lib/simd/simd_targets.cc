#include "simd/simd_targets.h"

#include "base/require.h"

#include <hwy/targets.h>

#include <algorithm>

namespace gr::kernelsense::simd {

namespace {
const std::vector<int64_t>& usable_targets()
{
    static const std::vector<int64_t> found = hwy::SupportedAndGeneratedTargets();
    return found;
}
} // namespace

std::vector<std::string> targets()
{
    std::vector<std::string> names;
    for (const int64_t target : usable_targets()) {
        names.emplace_back(hwy::TargetName(target));
    }
    return names;
}

void use_target(const std::string& name)
{
    const auto names = targets();
    const auto at = std::ranges::find(names, name);
    require(name.empty() || at != names.end(), "no SIMD target '{}' here: use {}", name,
            fmt::join(names, ", "));
    hwy::SetSupportedTargetsForTest(name.empty() ? 0 : usable_targets()[at - names.begin()]);
}

} // namespace gr::kernelsense::simd
