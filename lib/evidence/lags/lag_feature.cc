#include "evidence/lags/lag_feature.h"

#include "evidence/band_json.h"
#include "evidence/lags/lag_detector.h"

namespace gr::kernelsense {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(lag_pattern, name, lag, period, length, correlation, prior,
                                   slip)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(lag_patterns, band, patterns, clock_error,
                                                coherence, window, confirms, steady)

lag_feature::lag_feature(lag_patterns sought) : d_sought(std::move(sought))
{
    constexpr std::size_t most_patterns = 64;
    constexpr double most_lengths = 1024; // in a period
    constexpr double least_prior = 1e-6;
    const lag_patterns& s = d_sought;
    s.band.validate();
    const auto is_sound = [&](const lag_pattern& p) {
        return p.lag > 0 && p.lag < static_cast<index_t>(longest_window) && p.length >= 1 &&
               p.period >= 2 * p.length && p.period <= most_lengths * p.length &&
               p.period < longest_window && p.correlation > 0 && p.correlation <= 1 &&
               p.prior >= least_prior && p.prior <= 1 / least_prior && p.slip >= 0 &&
               p.slip < p.period && (s.coherence == 0 || s.coherence * s.band.rate > p.period);
    };
    require(!s.patterns.empty() && s.patterns.size() <= most_patterns &&
                std::ranges::all_of(s.patterns, is_sound) && s.clock_error > 0 &&
                s.clock_error <= worst_clock_error && s.window >= 0 && s.window <= 1,
            "the template's lags or periods are out of range");
}

feature_ptr lag_feature::read(const json& file, template_header& /*header*/)
{
    const auto fields = file.find("lag_products");
    return fields == file.end() ? nullptr
                                : std::make_shared<lag_feature>(fields->get<lag_patterns>());
}

void lag_feature::write(const template_header& /*header*/, json& file) const
{
    file["lag_products"] = d_sought;
}

std::string lag_feature::description() const
{
    const lag_pattern& p = d_sought.patterns[0];
    const double microseconds = 1e6 / d_sought.band.rate;
    const std::size_t others = d_sought.patterns.size() - 1;
    return fmt::format(
        "Every {:.6g} us ({:.6g} times a second), for {:.3g} us, it is like itself {:.5g} us "
        "later{}.",
        p.period * microseconds, d_sought.band.rate / p.period, p.length * microseconds,
        p.lag * microseconds,
        others > 0 ? fmt::format(", or it has one of {} more such patterns", others) : "");
}

std::unique_ptr<detector> lag_feature::make_detector(const template_header& /*header*/,
                                                     const calibration& c) const
{
    lag_patterns sought = d_sought;
    sought.band.center += c.settings.channel_offset;
    auto made = std::make_unique<lag_detector>(std::move(sought), c.layout());
    return made->has_trials() ? std::move(made) : nullptr;
}

void lag_feature::request(front_end_needs& needs) const
{
    needs.window = std::max(needs.window, d_sought.window);
}

} // namespace gr::kernelsense
