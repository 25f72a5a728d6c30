#include "base/names.h"
#include "evidence/frames/baselines.h"
#include "evidence/frames/kftm.h"
#include "evidence/known/known_feature.h"
#include "evidence/lags/lag_feature.h"
#include "evidence/modulation/modulation_feature.h"
#include "evidence/spectrum/spectrum_feature.h"

namespace gr::kernelsense {

const std::vector<evidence_kind>& evidence_kinds()
{
    static const std::vector<evidence_kind> kinds{
        { spectrum_feature::learn, spectrum_feature::read },
        { known_feature::learn, known_feature::read },
        { lag_feature::learn, lag_feature::read },
        { modulation_feature::learn, modulation_feature::read },
        { kftm_feature::learn, kftm_feature::read },
        { baseline_feature::learn, baseline_feature::read },
    };
    return kinds;
}

double search_range(const template_header& header, const sensing_settings& settings)
{
    constexpr double usual_offset = 25e3;   // Hz: 50 ppm in the UHF television band
    constexpr double most_of_rate = 0.02;   // unless that would be much of a narrow stream
    constexpr double crystal_error = 60e-6; // of a cheap receiver
    if (header.frequency_agile && !settings.max_offset) {
        return settings.sample_rate / 2;
    }
    const double frequency =
        settings.center_frequency.value_or(header.center_frequency.value_or(0));
    const double usual = std::max(std::min(usual_offset, most_of_rate * settings.sample_rate),
                                  crystal_error * std::abs(frequency));
    return settings.max_offset.value_or(std::min(usual, settings.sample_rate / 4));
}

constexpr std::array method_names{ "spectral", "ftm", "kftm", "energy", "mme", "agm" };

std::string name_of(method m) { return method_names.at(static_cast<std::size_t>(m)); }

method method_named(const std::string& name)
{
    return enum_named<method>("method", method_names, name);
}

} // namespace gr::kernelsense
