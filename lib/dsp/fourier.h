#pragma once

#include "base/dense.h"

#include <volk/volk_alloc.hh>

#include <memory>

struct fftwf_plan_s;

namespace gr::kernelsense {

/*!
 * \brief An unscaled FFT with its two buffers.
 *
 * GNU Radio's own wrapper times trial transforms for each new size, which takes seconds and
 * picks different roundings from run to run. This one plans by rule, under the same lock.
 */
class fourier
{
public:
    enum class direction { iq_forward, iq_backward, real_forward, real_backward };

    //! A forward transform may have several `outputs`, to keep the bins of several inputs.
    fourier(index_t size, direction kind, index_t outputs = 1);
    //! A forward transform of IQ or real samples.
    fourier(index_t size, bool iq, index_t outputs = 1)
        : fourier(size, iq ? direction::iq_forward : direction::real_forward, outputs)
    {
    }

    Eigen::Map<floats> samples()
    {
        return { d_samples.data(), static_cast<index_t>(d_samples.size()) };
    }
    Eigen::Map<complexes> iq_samples()
    {
        return { reinterpret_cast<std::complex<float>*>(d_samples.data()), d_bin_count };
    }
    Eigen::Map<complexes> bins() { return { d_bins.data(), d_bin_count }; }
    rows_view<std::complex<float>> outputs() const
    {
        return rows_view<std::complex<float>>(d_bins.data(), d_bins.size() / d_stride,
                                              d_bin_count, d_stride);
    }
    std::complex<float>* first_output() { return d_bins.data(); }
    //! Returns that output's bins.
    const std::complex<float>* execute(index_t output = 0);

private:
    struct destroy_plan {
        void operator()(fftwf_plan_s* old) const;
    };
    using plan = std::unique_ptr<fftwf_plan_s, destroy_plan>;

    void plan_iq(void* from, void* to, int sign);

    direction d_kind;
    index_t d_bin_count;
    index_t d_stride; //!< between outputs
    volk::vector<float> d_samples;
    volk::vector<std::complex<float>> d_bins;
    plan d_plan;
    //! For a transform in two steps: see rows_for().
    volk::vector<std::complex<float>> d_twiddles;
    plan d_second_plan;
};

//! The largest even size up to `most` that FFTW transforms quickly.
index_t fast_size_below(index_t most);

//! Shifts samples up by `frequency`, in cycles a sample, from a phase of so many cycles.
void turn(Eigen::Ref<complexes> samples, double frequency, double phase = 0);

//! A periodic Hann window, with each value doubled up for IQ.
floats hann_window(index_t size, bool iq);

//! Circular correlation with a fixed pattern: out[s] = sum over k of pattern[k - s] in[k].
class circular_correlator
{
public:
    explicit circular_correlator(const floats& pattern);
    //! The result lasts until the next call.
    Eigen::Map<floats> operator()(const floats& in);

private:
    fourier d_forward;
    fourier d_backward;
    Eigen::ArrayXcf d_pattern;
};

} // namespace gr::kernelsense
