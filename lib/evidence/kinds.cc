#include "base/names.h"
#include "evidence/frames/baselines.h"
#include "evidence/frames/kftm.h"
#include "evidence/spectrum/spectrum_feature.h"

namespace gr::kernelsense {

const std::vector<evidence_kind>& evidence_kinds()
{
    static const std::vector<evidence_kind> kinds{
        { spectrum_feature::learn, spectrum_feature::read },
        { kftm_feature::learn, kftm_feature::read },
        { baseline_feature::learn, baseline_feature::read },
    };
    return kinds;
}

constexpr std::array method_names{ "spectral", "ftm", "kftm", "energy", "mme", "agm" };

std::string name_of(method m) { return method_names.at(static_cast<std::size_t>(m)); }

method method_named(const std::string& name)
{
    return enum_named<method>("method", method_names, name);
}

} // namespace gr::kernelsense
