#pragma once

#include "evidence/spectrum/spectral_plan.h"

namespace gr::kernelsense {

/*!
 * \brief Fisher's discriminant between the template's cells and the noise's, at every shift.
 *
 * In noise each result has mean zero and variance one.
 */
class shape_discriminant
{
public:
    //! `unsteadiness` is each cell's variance over that of Gaussian noise. The result is made
    //! blind to the level and to colour up to a polynomial of `blind_order`.
    shape_discriminant(const spectral_plan& plan, const floats& unsteadiness, int blind_order);

    //! From the cells' departures from the noise, each over its own deviation: a value for
    //! each of the plan's cell shifts.
    const floats& operator()(const floats& departures);
    //! The unit vector that operator() projects the departures on, for one cell shift.
    floats direction(index_t place) const;
    //! What it gives on average for the signal at the plan's design SNR.
    double design_deflection() const { return d_design_deflection; }
    //! The part of the departures that it is blind to.
    floats blind_part(const floats& departures) const;

private:
    std::vector<index_t> d_shifts;
    floats d_pattern;
    floats d_gain;
    Eigen::MatrixXf d_blind; //!< orthonormal columns
    circular_correlator d_correlate;
    floats d_scale;
    floats d_input;
    floats d_result;
    double d_design_deflection = 0;
};

/*!
 * \brief The log-likelihood ratio of the signal at the design SNR, averaged over offsets.
 *
 * A small share of belief goes to a signal whose pilots have faded, so that the shape alone
 * can still find it.
 */
class spectral_score
{
public:
    spectral_score(const spectral_plan& plan, double deflection);

    //! Takes the discriminant at each cell shift, and a row of powers for each pilot.
    double operator()(const floats& shape, const matrix<float>& pilot_powers);
    //! The place among the plan's offsets that carried the last score.
    index_t best_offset() const;

private:
    const spectral_plan& d_plan;
    float d_deflection;
    floats d_evidence;
    floats d_faded;
    floats d_root;
    bool d_faded_leads = false;
};

//! The law of the score in Gaussian noise, by importance sampling.
tail_law spectral_null_law(const spectral_plan& plan, shape_discriminant& discriminant,
                           double deflection, const sensing_settings& settings);

//! The SNR at which the score passes `threshold` nine times in ten, with or without Rayleigh
//! fading.
double spectral_sensitivity(const spectral_plan& plan, shape_discriminant& discriminant,
                            double deflection, double threshold, bool faded);

} // namespace gr::kernelsense
