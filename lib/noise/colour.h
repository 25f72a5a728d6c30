#pragma once

#include "noise/measurement.h"

namespace gr::kernelsense {

//! Orthonormal columns that span `first` times each polynomial up to this order.
Eigen::MatrixXf polynomial_basis(const floats& first, int order);

//! The part of some values that such a basis spans.
floats projected(const Eigen::MatrixXf& basis, const floats& values);

//! Parts of the band that stand above the smooth colour, beyond chance.
struct occupied_run : span {
    bool is_bump = false; //!< the PSD comes back down after it, as it does not after an edge
};

/*!
 * \brief The smooth colour of one window: a polynomial through the logarithm of its PSD.
 *
 * Parts that hold a signal are left out of the fit, so it follows the quiet frequencies.
 */
class colour_fit
{
public:
    explicit colour_fit(const spectrum_layout& layout);

    //! `unevenness` is the measurement's.
    void operator()(const floats& parts, double unevenness);

    const floats& log_colour() const { return d_log_colour; }
    const std::vector<occupied_run>& occupied() const { return d_occupied; }
    //! The standard error of log_colour() in steady noise.
    const floats& error() const { return d_error; }

private:
    std::vector<span> raised_runs(float limit) const;
    void leave_out_signals(float limit);

    double d_count; //!< independent bins in a part
    Eigen::MatrixXf d_basis;
    floats d_error;
    floats d_logs;
    floats d_log_colour;
    std::vector<occupied_run> d_occupied;
};

} // namespace gr::kernelsense
