#pragma once

#include "noise/colour.h"
#include "noise/footprint.h"
#include "noise/noise_model.h"

namespace gr::kernelsense {

//! A window's measurement beside a noise model: what every detector and check is given.
struct observation {
    const measurement& window;
    const noise_model& noise;
    //! If the noise drifts, it is also divided by its own smooth colour, and has no stray
    //! lines.
    const floats& whitened_psd;
    const floats& log_colour; //!< what it was divided by, for each part
    const std::vector<occupied_run>& occupied;
    float widest_drift = 0;       //!< of that, from its lowest to its highest part
    bool has_new_outline = false; //!< it has changed from the usual colour by more than that
    double strangest_line = 0; //!< the strongest that is not background, over the noise's power
};

//! Lays measurements beside a noise model. An observation borrows from it, so each thread needs
//! its own.
class observer
{
public:
    //! With `site_noise`, the colour may change further.
    observer(const spectrum_layout& layout, bool site_noise);

    //! Lines are left where the `transmitters` may have one. If `slots` is given, it gets the
    //! whitened PSD with all of its lines, but with no signal that stands far above the noise.
    observation operator()(const measurement& window, const noise_model& noise,
                           const footprint& transmitters, floats* slots = nullptr);

private:
    //! Returns the highest bin.
    float flatten(const measurement& window, const noise_model& noise);
    bool has_new_outline(const measurement& window, const noise_model& noise) const;
    float level_beside(span bins) const;
    double remove_lines(const noise_model& noise, const footprint& transmitters, float highest);
    void remove_signals(const footprint& transmitters, floats& slots) const;

    spectrum_layout d_layout;
    float d_widest_drift;
    double d_line_limit;
    colour_fit d_colour;
    floats d_no_colour;
    floats d_parts;
    floats d_gains; //!< at the bounds of the parts
    floats d_whitened;
    std::vector<spectral_line> d_lines; //!< of the latest window, and the steady ones
};

//! Observes each window of a recording in turn, and with `overlapping` those between them too.
void replay(noise_recording& recording, const noise_model& noise,
            const std::function<void(const observation&)>& visit, bool overlapping = false);

} // namespace gr::kernelsense
