#pragma once

#include "dsp/periodogram.h"
#include "noise/measurement.h"

#include <gnuradio/kernelsense/sensing_settings.h>

namespace gr::kernelsense {

//! What a template's features ask of the front end.
struct front_end_needs {
    //! Long transforms whose complex bins are kept, as a pilot needs. Otherwise a coarse PSD
    //! serves to tell `other` from `absent`, and the samples are never blanked.
    bool coherent = true;
    //! If `hop` is over `frame`, only the first `frame` samples of every `hop` are read.
    std::size_t frame = 0;
    std::size_t hop = 0;
};

//! Removes what the receiver adds to a window, and measures what is left.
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
        periodogram d_periodogram;
        floats d_psd;
    };

    front_end(const sensing_settings& settings, const front_end_needs& needs, bool iq);

    std::size_t window() const { return d_window; }
    //! The samples that a measurement holds: fewer than window() if frames skip some.
    std::size_t kept_samples() const { return d_kept; }
    bool is_coherent() const { return d_coherent; }
    const spectrum_layout& layout() const { return d_layout; }

    //! The first step of measure(), for callers that need no spectrum.
    conditioned_window condition(sample_view window, scratch& space) const;
    measurement measure(sample_view window, bool blank_impulses, scratch& space) const;

private:
    periodogram_settings periodogram_plan() const;

    bool d_coherent;
    std::size_t d_window;
    std::size_t d_frame;
    std::size_t d_hop;
    std::size_t d_kept;
    spectrum_layout d_layout;
};

} // namespace gr::kernelsense
