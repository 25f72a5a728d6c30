#pragma once

#include "dsp/periodogram.h"
#include "noise/strong_signals.h"

#include <gnuradio/kernelsense/sensing_settings.h>

namespace gr::kernelsense {

//! What a template's features ask of the front end.
struct front_end_needs {
    //! Long transforms whose complex bins are kept, as a pilot needs. Otherwise a coarse PSD
    //! serves to tell `other` from `absent`, and the samples only lose their mean, as in the
    //! papers.
    bool coherent = true;
    //! If `hop` is over `frame`, only the first `frame` samples of every `hop` are read.
    std::size_t frame = 0;
    std::size_t hop = 0;
    double widest = 0; //!< Hz: the widest signal whose outline is sought
    double window = 0; //!< s that a default window should last, if the usual one is too short
};

//! Removes what the receiver adds to a window (DC, impulses and the IQ image), notices an
//! overload, and measures what is left. It needs no calibration, and keeps no state.
class front_end
{
public:
    class scratch
    {
    public:
        explicit scratch(const front_end& owner);

    private:
        friend class front_end;

        volk::vector<float> d_samples;
        floats d_energies; //!< of the blanker's blocks
        periodogram d_periodogram;
        std::optional<fourier> d_backward; //!< made when a strong signal first needs it
        floats d_psd;                      //!< of the whole band
        floats d_parts;
        floats d_heavy_ramp;
    };

    front_end(const sensing_settings& settings, const front_end_needs& needs, bool iq);

    std::size_t window() const { return d_window; }
    //! The samples that a measurement holds: fewer than window() if frames skip some.
    std::size_t kept_samples() const { return d_kept; }
    bool is_coherent() const { return d_coherent; }
    const spectrum_layout& layout() const { return d_layout; }

    //! The first step of measure(), for callers that need no spectrum.
    conditioned_window condition(sample_view window, scratch& space) const;
    measurement measure(sample_view window, scratch& space) const;

private:
    periodogram_settings periodogram_plan() const;
    //! Writes the samples less `dc`, their blocks' energies and their power. Returns how many
    //! floats were at the extremes.
    static std::size_t center(sample_view window, const Eigen::Array2f& dc,
                              std::array<float, 2> extremes, scratch& space,
                              conditioned_window& result);
    whole_spectrum transform(scratch& space) const;
    //! Returns the unevenness that this adds.
    double taper_heavily(scratch& space) const;
    bool blank(const whole_spectrum& spectrum, const strong_signals& strong,
               scratch& space) const;
    //! Leaves the PSD and its parts in the scratch space.
    void clean(cleaned_window& m, scratch& space) const;

    bool d_coherent;
    std::size_t d_window;
    std::size_t d_frame;
    std::size_t d_hop;
    std::size_t d_kept;
    spectrum_layout d_layout;
    index_t d_whole_parts; //!< of the whole band, where the layout's are of the judged one
};

} // namespace gr::kernelsense
