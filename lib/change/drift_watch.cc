#include "change/drift_watch.h"

#include <utility>

namespace gr::kernelsense {

drift_watch::drift_watch(double seconds_per_spectrum)
    : d_period(std::clamp<index_t>(std::lround(30 / seconds_per_spectrum), 32, 4096)),
      d_following(std::min(1.0, d_period * seconds_per_spectrum / 1200))
{
}

void drift_watch::reset()
{
    d_held = 0;
    d_baseline.resize(0);
    d_next_is_mixed = true;
}

std::vector<band_change> drift_watch::push(const floats& power)
{
    if (std::exchange(d_next_is_mixed, false)) {
        return {};
    }
    d_spectra.resize(d_period, power.size());
    d_spectra.row(d_held) = power;
    if (++d_held < d_period) {
        return {};
    }
    d_held = 0;
    spectrum_pair spectra = spectrum_pair::of(view_of(d_spectra), view_of(d_spectra));
    if (d_baseline.size() == 0) {
        d_baseline = spectra.after;
    }
    spectra.before = d_baseline;
    std::vector<band_change> bands = changed_bands(spectra, 8, 2);
    d_baseline += (bands.empty() ? d_following : 1) * (spectra.after - d_baseline);

    // One long ramp crosses the limit again and again, and is one change.
    constexpr int ramp_periods = 20;
    d_quiet_periods = bands.empty() ? d_quiet_periods + 1 : 0;
    if (d_quiet_periods > ramp_periods) {
        d_moving.clear();
    }
    const auto goes_on = [&](const band_change& band) {
        return std::ranges::any_of(d_moving, [&](const band_change& old) {
            return band.low < old.high && old.low < band.high &&
                   band.change_db * old.change_db > 0;
        });
    };
    std::erase_if(bands, goes_on);
    if (!bands.empty()) {
        d_moving = bands;
    }
    return bands;
}

} // namespace gr::kernelsense
