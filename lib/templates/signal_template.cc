#include "evidence/spectrum/spectrum_feature.h"

#include <gnuradio/kernelsense/signal_template.h>

namespace gr::kernelsense {

method signal_template::how() const
{
    for (const feature_ptr& one : features) {
        if (const std::optional<method> sole = one->sole_method()) {
            return *sole;
        }
    }
    return method::spectral;
}

const signature& signal_template::shape() const
{
    const auto* spectrum = find<spectrum_feature>();
    if (spectrum == nullptr) {
        refuse("the template is empty: learn or load one");
    }
    return spectrum->shape();
}

std::vector<std::string> signal_template::description() const
{
    std::vector<std::string> sentences;
    for (const feature_ptr& one : features) {
        if (std::string sentence = one->description(); !sentence.empty()) {
            sentences.push_back(std::move(sentence));
        }
    }
    return sentences;
}

void signal_template::validate() const
{
    require(!features.empty(), "the template is empty: learn or load one");
    require(sample_rate > 0 && is_plausible(sample_rate) &&
                is_plausible(center_frequency.value_or(0)),
            "the template's sample rate or frequency is out of range");
    require(burst.value_or(1) > 0, "the template's bursts must last for some time");
}

} // namespace gr::kernelsense
