#include "base/dense.h"

#include <gnuradio/kernelsense/signal_template.h>

#include <array>

namespace gr::kernelsense {

constexpr std::array method_names{ "spectral", "ftm", "kftm", "energy", "mme", "agm" };

std::string name_of(method m) { return method_names.at(static_cast<std::size_t>(m)); }

method method_named(const std::string& name)
{
    const auto at =
        std::find(method_names.begin(), method_names.end(), name) - method_names.begin();
    require(at < static_cast<index_t>(method_names.size()), "unknown method '{}': use {}", name,
            fmt::join(method_names, ", "));
    return static_cast<method>(at);
}

void signal_template::validate() const
{
    const auto plausible = [](double hertz) { return std::abs(hertz) < 1e13; };
    require(sample_rate > 0 && plausible(sample_rate) &&
                plausible(center_frequency.value_or(0)),
            "the template's sample rate or frequency is out of range");
    require(shape.bin_width > 0 && plausible(shape.bin_width) &&
                plausible(shape.first_frequency) && plausible(shape.center),
            "the template's frequency axis is out of range");
    require(!shape.spectrum.empty() && shape.spectrum.size() <= (1U << 20) &&
                shape.lines.size() <= 1024,
            "a template holds 1 to 1048576 bins and at most 1024 lines");
    double total = array_of(shape.spectrum).cast<double>().sum();
    for (const auto& line : shape.lines) {
        require(plausible(line.frequency) && line.power > 0,
                "a line of the template is out of range");
        total += line.power;
    }
    require(std::abs(total - 1) < 1e-3 && array_of(shape.spectrum).minCoeff() >= 0,
            "the template's powers must be positive and sum to one");
    if (how == method::spectral) {
        return;
    }
    require(frame >= 2 && frame <= 1024 && hop >= 1 && hop <= 65536,
            "a template's frame is 2 to 1024 samples and its hop 1 to 65536");
    const bool has_direction = how == method::ftm || how == method::kftm;
    require(weights.size() <= 4096 && weights.empty() != has_direction &&
                frames.size() == weights.size() * frame * (iq ? 2 : 1),
            "the template's frames and weights do not match");
    require(array_of(frames).allFinite() && array_of(weights).allFinite(),
            "the template holds NaN or infinity");
    require(!similarity.is_radial() || similarity.sigma(),
            "the template's kernel lacks its sigma");
}

} // namespace gr::kernelsense
