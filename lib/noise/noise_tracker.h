#pragma once

#include "noise/dc_hump.h"
#include "noise/observer.h"

namespace gr::kernelsense {

//! What a tracker is told of one window.
struct noise_sample {
    bool wants_slots = false; //!< set before the window is observed
    bool is_valid = false;
    bool is_steady = false; //!< its level and colour had made no step
    floats slots;
    floats log_colour;
};

/*!
 * \brief Keeps a noise model up to date with a stream.
 *
 * It learns only what a transmitter cannot be mistaken for, and only within bounds of where it
 * began, so one that stays on or fades in is never absorbed. The model changes at set counts of
 * windows, however the stream is cut and however many threads judge it.
 */
class noise_tracker
{
public:
    noise_tracker(noise_model start, footprint transmitters, const spectrum_layout& layout,
                  const sensing_settings& settings);

    const noise_model& model() const { return d_model; }
    //! So little is known yet that the next window should be added before it is judged.
    bool is_starting() const;
    //! How many windows may be judged before the model changes.
    std::size_t windows_to_update() const { return d_next_update - d_windows; }
    //! Whether it will need the slots of the window that is so many after the next.
    bool wants_slots(std::size_t ahead) const;
    void add(const noise_sample& sample);

private:
    //! A spur that the recording had, or that the stream had from its start.
    struct known_spur {
        spectral_line first_seen;
        index_t last_peak;
    };

    //! The sums over some windows.
    struct period {
        floats slots;
        double spectra = 0;
        floats steady_colour;
        double steady = 0;
    };

    void follow_colour();
    //! Moves the mean PSD at once where a signal has come or gone.
    void catch_up_with_signals();
    void follow_lines();
    bool is_like_the_spurs(const spectral_line& line,
                           const std::vector<spectral_line>& lines) const;
    void recognise_spurs(std::vector<spectral_line>& lines);

    spectrum_layout d_layout;
    footprint d_transmitters;
    noise_model d_model;
    const floats d_recorded_whitening;
    floats d_first_colour;
    std::vector<known_spur> d_spurs;
    std::size_t d_recorded_spurs = 0; //!< the first of those
    dc_hump d_hump;
    //! A survey's channel is not empty if it holds a carrier, wherever that is.
    bool d_ignores_lines_elsewhere;
    index_t d_spur_walk; //!< slots
    std::size_t d_longest_period;
    std::size_t d_stride; //!< between the windows whose slots are added
    double d_memory;      //!< windows

    std::size_t d_windows = 0;
    std::size_t d_next_update = 1;
    period d_period;
    floats d_mean_slots;
    double d_spectra = 0; //!< how many that mean is worth
    double d_colours = 0; //!< likewise, for the usual colour
};

} // namespace gr::kernelsense
