#pragma once

#include "evidence/spectrum/pilot_probe.h"
#include "evidence/spectrum/shape_bias.h"
#include "evidence/spectrum/spectral_footprint.h"
#include "evidence/spectrum/spectral_simulation.h"

namespace gr::kernelsense {

//! The default method: a CFAR test of the whitened PSD against a template's shape and pilots.
class spectral_detector : public detector
{
public:
    spectral_detector(const template_header& header, const signature& s, const calibration& c);

    std::string name() const override { return "spectrum"; }
    std::unique_ptr<scratch> make_scratch() const override;
    double statistic(const observation& seen, scratch& space) const override;
    tail_law null_law(const calibration& c) const override;
    identity identify(const observation& seen, const scratch& space) const override;
    double sensitivity(double threshold, bool faded) const override;
    double handicap(const observation& seen, const scratch& space) const override;
    void add_footprint(footprint& transmitters) const override
    {
        d_footprint.add_to(transmitters);
    }

private:
    //! What statistic() works out of a window, step by step.
    struct window_terms : scratch {
        explicit window_terms(const spectral_detector& owner);

        floats cells;               //!< means of the whitened PSD
        float level = 1;            //!< of the noise in those
        floats colour;              //!< what is left of it in them, over that level
        floats scores;              //!< of the cells against the noise
        floats shape;               //!< the discriminant at each cell shift
        matrix<float> pilot_powers; //!< over the noise: a row for each pilot, by offset
        shape_discriminant::scratch discriminant;
        shape_bias bias;
        std::uint64_t bias_revision = 0; //!< of the noise model that it is for
        likelihood_ratio ratio;
        std::vector<pilot_probe> probes; //!< for each pilot, one for each range of offsets
    };

    double deflection() const { return d_discriminant.design_deflection() * d_shape_scale; }
    floats cells_of(const observation& seen) const;
    floats measure_variance(const calibration& c) const;
    void measure_shape_spread(const calibration& c);
    const floats& discriminate(const observation& seen, window_terms& terms) const;
    void update_bias(const noise_model& noise, window_terms& terms) const;
    //! The colour takes in most of a soft, narrow signal. No receiver's colour has a hump so
    //! narrow and several decibels tall, so that much of it is evidence after all.
    void add_tall_humps(const observation& seen, floats& shape) const;
    //! The place among the plan's shifts at which a narrow signal is centred, near `place`.
    index_t centre_near(index_t place, const observation& seen, const floats& cells) const;
    void measure_pilots(const observation& seen, window_terms& terms) const;
    //! The noise in a cell, over the model's and the level.
    float colour_at(index_t cell, const observation& seen, const window_terms& terms) const;

    spectrum_layout d_layout;
    spectral_plan d_plan;
    spectral_footprint d_footprint;
    bool d_site_noise;
    floats d_variance;      //!< of each cell, over that of Gaussian noise
    floats d_level_weights; //!< for the CFAR estimate of the level
    floats d_to_score;
    floats d_cap;           //!< of each cell, over the level
    floats d_pilot_penalty; //!< of each cell, where the noise comes in bursts
    shape_discriminant d_discriminant;
    float d_shape_scale = 1;
    Eigen::MatrixXf d_colour_basis; //!< in parts, if colour is projected out
    floats d_part_weights;          //!< where its noise matters
    sensitivity_curve d_sensitivity;
};

} // namespace gr::kernelsense
