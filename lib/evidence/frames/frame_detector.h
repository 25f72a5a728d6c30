#pragma once

#include "evidence/frames/framed_feature.h"

namespace gr::kernelsense {

//! A detector that sees a window as frames. Its null law comes from resampling the noise.
class frame_detector : public detector
{
public:
    frame_detector(const framing& cut, const calibration& c);

    double statistic(const observation& seen, scratch& space) const final
    {
        return score(seen.window, seen.noise, space);
    }
    tail_law null_law(const calibration& c) const override;

protected:
    //! statistic(), which for these methods needs no spectrum.
    virtual double score(const conditioned_window& window, const noise_model& noise,
                         scratch& space) const = 0;
    //! A rough cost of score(), only to size the simulation.
    virtual double nanoseconds() const = 0;
    //! That of forming the frames' covariance.
    double covariance_nanoseconds() const { return 5000 + 0.1 * d_count * d_frame * d_frame; }

    //! The window's frames at unit power, which are kept in `scaled`.
    template <class T>
    rows_view<T> frames_of(const conditioned_window& window, column<T>& scaled) const
    {
        scaled = array_of(window.samples).template cast<T>() *
                 static_cast<T>(1 / std::sqrt(window.power));
        return { scaled.data(), d_count, d_frame, d_hop };
    }

    bool d_iq;
    std::size_t d_floats; //!< in a window
    std::size_t d_frame;  //!< in floats, as is the hop
    std::size_t d_hop;
    std::size_t d_count; //!< frames in a window
};

} // namespace gr::kernelsense
