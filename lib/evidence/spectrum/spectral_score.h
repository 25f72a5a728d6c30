#pragma once

#include "dsp/fourier.h"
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
    class scratch
    {
    public:
        explicit scratch(const shape_discriminant& owner)
            : d_correlate(owner.d_pattern), d_result(owner.d_shifts.size())
        {
        }

    private:
        friend class shape_discriminant;

        circular_correlator d_correlate;
        floats d_input;
        floats d_result;
    };

    //! `relative_variance` is each cell's over that of Gaussian noise. The level, and colour up
    //! to the plan's order, are nuisances that do not move the result.
    shape_discriminant(const spectral_plan& plan, const floats& relative_variance);

    //! From the cells' standard scores against the noise: a value for each of the plan's cell
    //! shifts.
    const floats& operator()(const floats& scores, scratch& space) const;
    //! The mean square of that over every shift around the band, not only the plan's.
    double mean_square(const floats& scores, scratch& space) const;
    //! The unit vector that operator() projects the scores on, for one cell shift.
    floats direction(index_t place) const;
    //! What it gives on average for the signal at the plan's design SNR.
    double design_deflection() const { return d_design_deflection; }
    //! Turns scores against a flat noise into those against their own smooth `colour`.
    //! `to_score` is what made them from the cells, less one.
    void divide_by_colour(floats& scores, const floats& to_score, floats& colour) const;
    //! How far a cell pulls the level and colour there toward itself.
    float leverage(index_t cell) const { return d_nuisances.row(cell).squaredNorm(); }

private:
    //! The part of the scores that level and colour explain.
    floats nuisance_part(const floats& scores) const;

    std::vector<index_t> d_shifts;
    floats d_pattern;
    floats d_gain;
    Eigen::MatrixXf d_nuisances; //!< orthonormal columns
    floats d_scale;
    float d_mean_variance = 0; //!< of the correlation, before it is scaled
    double d_design_deflection = 0;
};

/*!
 * \brief The log-likelihood ratio of the signal at the design SNR, averaged over offsets.
 *
 * A small prior goes to a signal whose pilots have faded, so that the shape alone can still
 * find it. The object keeps the terms of the last window, so each thread needs its own.
 */
class likelihood_ratio
{
public:
    likelihood_ratio(const spectral_plan& plan, double deflection);

    //! Takes the discriminant at each cell shift, and a row of powers for each pilot.
    double operator()(const floats& shape, const matrix<float>& pilot_powers);
    //! The place among the plan's offsets that carried the last result.
    index_t best_offset() const;

private:
    const spectral_plan& d_plan;
    float d_deflection;
    floats d_by_offset;
    floats d_faded;
    floats d_root;
    bool d_faded_leads = false;
};

} // namespace gr::kernelsense
