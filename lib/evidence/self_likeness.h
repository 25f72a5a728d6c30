#pragma once

#include "noise/front_end.h"

// What learning needs to find where a signal repeats itself.
namespace gr::kernelsense {

//! A stretch of a recording, measured as one window. The samples must outlast it.
class measured_stretch
{
public:
    measured_stretch(sample_view samples, double sample_rate);

    const spectrum_layout& layout() const { return d_through.layout(); }
    const measurement& measured() const { return d_measured; }

private:
    front_end d_through;
    front_end::scratch d_space;
    measurement d_measured;
};

//! The magnitude of an autocorrelation, at lags up to half of the samples.
class self_likeness
{
public:
    explicit self_likeness(const Eigen::Ref<const complexes>& x);

    //! The lags at which it peaks beyond chance, but not again twice as far, strongest first.
    std::vector<double> single_peaks(index_t shortest, index_t longest) const;
    //! The one at which it peaks most plainly again and again, to a small part of a sample. A
    //! cyclic prefix repeats only once, so it is none. `longest` is under a fifth of the
    //! samples.
    std::optional<double> period(index_t shortest, index_t longest) const;

private:
    //! The lag of the peak that is within a sample or two of this one.
    double peak_near(double lag) const;

    doubles d_values;
};

} // namespace gr::kernelsense
