#include "evidence/spectrum/spectral_simulation.h"

#include "base/random.h"
#include "evidence/spectrum/pilot_probe.h"
#include "simd/simd.h"

// Plain simulation cannot see a p-value of 1e-6 in under a second. So most draws are tilted
// toward the signal, at a random offset, and each is weighted by its exact likelihood ratio.
// Only the cells and the bins near the pilots are drawn, so the window's length costs nothing.

namespace gr::kernelsense {
namespace {

//! One way to tilt the noise.
struct tilt {
    double pilots;     //!< the mean power added to each pilot, over that at the design SNR
    float shape;       //!< the mean added to the discriminant
    floats normalizer; //!< log E exp(shape * discriminant), at each cell shift
};

class window_simulation
{
public:
    window_simulation(const spectral_plan& plan, const shape_discriminant& discriminant,
                      double deflection, std::uint64_t seed)
        : d_plan(plan), d_discriminant(discriminant), d_scratch(discriminant),
          d_deflection(deflection), d_score(plan, deflection), d_random(seed),
          d_root_count(std::sqrt(static_cast<float>(plan.cell_count()))),
          d_to_score(floats::Constant(plan.cells, d_root_count)),
          d_colour(floats::Ones(plan.cells)), d_probes(probes_for(plan)), d_cells(plan.cells),
          d_powers(plan.pilots.size(), plan.offsets.size()), d_coupling(d_powers.cols())
    {
    }

    //! Readies draw(). The tilts bracket the design SNR, so that draws cover the whole tail.
    //! Any choice gives the right law, since each draw is weighted.
    void prepare_tilts()
    {
        const auto d = static_cast<float>(d_deflection);
        const tilt under_design_snr{ 0.5, 0.7F * d, {} };
        const tilt over_design_snr{ 1.3, 1.2F * d, {} };
        // For the shape alone, in standard deviations: p of about 1e-2, 1e-6 and 1e-10.
        const tilt near_tail{ 0, 2.5F, {} };
        const tilt far_tail{ 0, 4.5F, {} };
        const tilt farthest_tail{ 0, 6.5F, {} };
        if (!d_plan.pilots.empty()) {
            d_tilts = { under_design_snr, over_design_snr };
        } else if (d > 0) {
            d_tilts = { near_tail };
        }
        if (d > 0) {
            d_tilts.insert(d_tilts.end(), { far_tail, farthest_tail });
        }
        prepare_directions();
    }

    //! Rough nanoseconds for a draw, only to size the simulation.
    double cost() const
    {
        constexpr double overhead = 500;
        constexpr double each_random_number = 12;
        constexpr double each_term = 5;
        constexpr double each_colour_term = 0.8;
        return overhead + each_colour_term * d_plan.colour_order * d_plan.cells +
               each_random_number * (d_plan.cells + d_powers.size()) +
               each_term * (d_powers.size() * d_plan.segments + d_plan.offsets.size());
    }

    tail_law::draw draw(std::size_t number)
    {
        const std::size_t choice = number % (d_tilts.size() + 1);
        const tilt* how = choice < d_tilts.size() ? &d_tilts[choice] : nullptr;
        const auto offset = static_cast<index_t>(d_random.below(d_plan.offsets.size()));
        draw_cells(how, d_plan.offset_cell[offset]);
        draw_pilots(offset, [&](index_t pilot) {
            return noise_bin(how != nullptr ? added_power(*how, pilot) : 0);
        });

        const float level = d_cells.mean();
        d_shape = d_discriminant((d_cells - 1) * d_root_count, d_scratch);
        double density = 1;
        for (const tilt& t : d_tilts) {
            density += std::exp(log_ratio(t));
        }

        // A real pilot bin is also part of a cell, and of the level that both are divided by.
        d_shape = d_plan.colour_order > 0 ? against_colour(level) : d_shape / level;
        if (d_powers.size() > 0) {
            index_t top = 0;
            const float excess = d_powers.row(0).maxCoeff(&top) - 1;
            d_shape[d_plan.offset_cell[top]] += d_coupling[top] * excess / level;
            divide_pilots_by_noise(level);
        }
        return { d_score(d_shape, d_powers), 1 / density };
    }

    //! The score of a window that holds the signal at this SNR, in the middle of the search.
    double score_of_signal(double snr)
    {
        const auto offset =
            static_cast<index_t>(std::ranges::find(d_plan.offsets, 0) - d_plan.offsets.begin());
        // Only Gaussian noise is drawn, so the shape is scaled down as it is in real windows.
        const double shape_scale =
            d_deflection / std::max(d_discriminant.design_deflection(), least_double);
        draw_cells(nullptr, 0);
        d_cells *= 1 + static_cast<float>(snr * shape_scale) * d_plan.shape * d_plan.whitening;
        constexpr double scalloping = 0.92; // what a pilot between two steps keeps, on average
        draw_pilots(offset, [&](index_t pilot) {
            return static_cast<float>(
                std::sqrt(scalloping * snr * d_plan.pilots[pilot].gain / d_plan.segments));
        });
        const float level = d_cells.mean();
        d_shape = against_colour(level);
        divide_pilots_by_noise(level);
        return d_score(d_shape, d_powers);
    }

private:
    const floats& against_colour(float level)
    {
        d_scores = (d_cells / level - 1) * d_root_count;
        if (d_plan.colour_order > 0) {
            d_discriminant.divide_by_colour(d_scores, d_to_score, d_colour);
        }
        return d_discriminant(d_scores, d_scratch);
    }

    void divide_pilots_by_noise(float level)
    {
        for (index_t pilot = 0; pilot < d_powers.rows(); ++pilot) {
            // Only the noise at the highest power matters to the tail.
            index_t top = 0;
            auto powers = d_powers.row(pilot).array();
            powers.maxCoeff(&top);
            const index_t cell = d_plan.pilot_cell(pilot, top);
            // A signal's pilot is capped in its cell, so it pulls no further than noise can.
            const float pull =
                d_discriminant.leverage(cell) / static_cast<float>(d_plan.cell_bins);
            powers /= level * d_colour[cell] + (powers - 1).min(d_most_pull) * pull;
        }
    }

    void prepare_directions()
    {
        const auto places = static_cast<index_t>(d_plan.cell_shifts.size());
        float steepest = 1e-6F;
        for (index_t place = 0; place < places; ++place) {
            steepest = std::max(steepest, d_discriminant.direction(place).maxCoeff());
        }
        for (tilt& t : d_tilts) {
            // A Gamma law can be tilted only so far. This bends toward that limit.
            t.shape /= 1 + t.shape * steepest / d_root_count;
            t.normalizer.resize(places);
        }
        index_t offset = 0;
        for (index_t place = 0; place < places; ++place) {
            const floats direction = d_discriminant.direction(place);
            for (tilt& t : d_tilts) {
                const floats lean = direction * (t.shape / d_root_count);
                t.normalizer[place] =
                    -static_cast<float>(d_plan.cell_count()) * ((-lean).log1p() + lean).sum();
            }
            for (; offset < d_coupling.size() && !d_plan.pilots.empty() &&
                   d_plan.offset_cell[offset] == place;
                 ++offset) {
                d_coupling[offset] = direction[d_plan.pilot_cell(0, offset)] * d_root_count /
                                     static_cast<float>(d_plan.cell_bins);
            }
        }
    }

    void draw_cells(const tilt* how, index_t place)
    {
        for (float& cell : d_cells) {
            cell = static_cast<float>(d_random.mean_exponential(d_plan.cell_count()));
        }
        if (how != nullptr) {
            d_cells /= 1 - d_discriminant.direction(place) * (how->shape / d_root_count);
        }
    }

    std::complex<float> noise_bin(double power)
    {
        const double deviation = std::sqrt(power / (2 * d_plan.segments));
        const auto real = static_cast<float>(deviation * d_random.normal());
        return { real, static_cast<float>(deviation * d_random.normal()) };
    }

    double added_power(const tilt& t, index_t pilot) const
    {
        return t.pilots * d_plan.design_snr * d_plan.pilots[pilot].gain;
    }

    template <class Amplitude>
    void draw_pilots(index_t offset, Amplitude amplitude)
    {
        d_powers.setZero();
        auto probe = d_probes.begin();
        for (index_t pilot = 0; pilot < d_powers.rows(); ++pilot) {
            index_t first = 0;
            for (const auto& range : d_plan.ranges) {
                d_bins.resize(probe->bins());
                for (int segment = 0; segment < d_plan.segments; ++segment) {
                    for (auto& bin : d_bins) {
                        bin = noise_bin(1);
                    }
                    if (offset >= first && offset < first + range.count) {
                        probe->add_tone(d_bins.data(), offset - first, amplitude(pilot));
                    }
                    probe->add_powers(d_bins.data(), &d_powers(pilot, first));
                }
                first += range.count;
                ++probe;
            }
        }
    }

    //! The log of the tilted density over the null one, averaged over offsets.
    double log_ratio(const tilt& t)
    {
        d_by_place = t.shape * d_shape - t.normalizer;
        d_ratios.resize(d_plan.offsets.size());
        for (index_t i = 0; i < d_ratios.size(); ++i) {
            d_ratios[i] = d_by_place[d_plan.offset_cell[i]];
        }
        for (index_t pilot = 0; pilot < d_powers.rows() && t.pilots > 0; ++pilot) {
            const double added = added_power(t, pilot);
            d_ratios += static_cast<float>(d_plan.segments * added / (1 + added)) *
                            d_powers.row(pilot).transpose().array() -
                        static_cast<float>(d_plan.segments * std::log1p(added));
        }
        constexpr double largest_exponent = 600; // its exponential must fit a double
        return std::min(simd::log_mean_exp(d_ratios.data(), d_ratios.size()), largest_exponent);
    }

    const spectral_plan& d_plan;
    const shape_discriminant& d_discriminant;
    shape_discriminant::scratch d_scratch;
    double d_deflection;
    likelihood_ratio d_score;
    random_source d_random;
    float d_root_count;
    const float d_most_pull = 20 + 6 * std::sqrt(static_cast<float>(d_plan.cell_bins));
    floats d_to_score;
    floats d_colour;
    floats d_scores;
    std::vector<tilt> d_tilts;
    std::vector<pilot_probe> d_probes;
    floats d_cells;
    floats d_shape;
    floats d_by_place;
    floats d_ratios;
    std::vector<std::complex<float>> d_bins;
    matrix<float> d_powers;
    floats d_coupling; //!< how much of the first pilot's power the discriminant takes in
};

} // namespace

tail_law spectral_null_law(const spectral_plan& plan, const shape_discriminant& discriminant,
                           double deflection, const sensing_settings& settings)
{
    constexpr double usual_nanoseconds = 3e8;
    constexpr double fewest_draws = 3e3; // however slow they are
    constexpr double most_draws = 8e4;   // which give pfa to about 2%
    window_simulation simulation(plan, discriminant, deflection, settings.seed);
    simulation.prepare_tilts();
    std::vector<tail_law::draw> draws(static_cast<std::size_t>(
        std::clamp(usual_nanoseconds * settings.calibration_effort / simulation.cost(),
                   fewest_draws, most_draws)));
    for (std::size_t i = 0; i < draws.size(); ++i) {
        draws[i] = simulation.draw(i);
    }
    return tail_law::of_draws(std::move(draws));
}

double sensitivity_curve::at(double threshold) const
{
    if (threshold >= thresholds.back()) {
        return NAN;
    }
    return std::exp(threshold <= thresholds[0] ? log_snrs[0]
                                               : interpolate(thresholds, log_snrs, threshold));
}

sensitivity_curve spectral_sensitivity(const spectral_plan& plan,
                                       const shape_discriminant& discriminant,
                                       double deflection, bool faded)
{
    constexpr int windows = 150; // at each SNR, for an error of a quarter of a decibel
    constexpr double missed_share = 0.1;
    constexpr double weakest = 0.4;     // times the design SNR
    constexpr double fading_margin = 4; // less than fading costs
    constexpr double step = 1.5;
    constexpr int most_steps = 24;
    constexpr double highest_threshold = 30; // nats: that of the least pfa is lower
    window_simulation simulation(plan, discriminant, deflection, 0);
    sensitivity_curve curve;
    double snr = plan.design_snr * weakest * (faded ? fading_margin : 1);
    for (int i = 0; i < most_steps; ++i, snr *= step) {
        const double passed = quantile(
            doubles(doubles::NullaryExpr(windows,
                                         [&](index_t k) {
                                             return simulation.score_of_signal(
                                                 faded ? -snr * std::log((k + 0.5) / windows)
                                                       : snr);
                                         })),
            missed_share);
        if (curve.thresholds.empty() || passed > curve.thresholds.back()) {
            curve.thresholds.push_back(passed);
            curve.log_snrs.push_back(std::log(snr));
        }
        if (passed > highest_threshold) {
            break;
        }
    }
    return curve;
}

} // namespace gr::kernelsense
