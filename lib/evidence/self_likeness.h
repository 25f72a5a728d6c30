#pragma once

#include "evidence/gated_recording.h"
#include "noise/front_end.h"

// What learning needs to find where a signal repeats itself.
namespace gr::kernelsense {

//! The busiest stretch of a recording, measured as one window.
class busiest_window
{
public:
    busiest_window(const gated_recording& recording, double sample_rate,
                   std::size_t most_samples);

    const spectrum_layout& layout() const { return d_through.layout(); }
    const measurement& measured() const { return d_measured; }

private:
    sample_view d_samples;
    front_end d_through;
    front_end::scratch d_space;
    measurement d_measured;
};

//! The magnitude of an autocorrelation, at lags up to half of the samples.
class self_likeness
{
public:
    explicit self_likeness(const Eigen::Ref<const complexes>& x);

    index_t size() const { return d_values.size(); }
    //! The lags at which it peaks beyond chance, strongest first.
    std::vector<double> peaks(index_t shortest, index_t longest) const;
    //! The lag of the peak that is within a sample or two of this one, which is not at an end.
    double peak_near(double lag) const;
    double at(double lag) const { return d_values[std::lround(lag)]; }

private:
    doubles d_values;
};

} // namespace gr::kernelsense
