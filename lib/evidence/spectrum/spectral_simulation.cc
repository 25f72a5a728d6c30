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
          d_probes(probes_for(plan)), d_cells(plan.cells),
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
        return overhead + each_random_number * (d_plan.cells + d_powers.size()) +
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
        const auto bins = static_cast<float>(d_plan.cells * d_plan.cell_bins);
        if (d_powers.size() > 0) {
            index_t top = 0;
            const float excess = d_powers.row(0).maxCoeff(&top) - 1;
            d_shape[d_plan.offset_cell[top]] += d_coupling[top] * excess;
            d_powers.array() /= level + (d_powers.array() - 1) / bins;
        }
        d_shape /= level;
        return { d_score(d_shape, d_powers), 1 / density };
    }

    //! The score of a window that holds the signal at this SNR, in the middle of the search.
    double score_of_signal(double snr)
    {
        const auto offset =
            static_cast<index_t>(std::find(d_plan.offsets.begin(), d_plan.offsets.end(), 0) -
                                 d_plan.offsets.begin());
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
        return d_score(d_discriminant((d_cells / level - 1) * d_root_count, d_scratch),
                       d_powers / level);
    }

private:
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
                const index_t cell = wrap((d_plan.pilots[0].position + d_plan.offsets[offset]) /
                                              (2 * d_plan.cell_bins),
                                          d_plan.cells);
                d_coupling[offset] =
                    direction[cell] * d_root_count / static_cast<float>(d_plan.cell_bins);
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

double spectral_sensitivity(const spectral_plan& plan, const shape_discriminant& discriminant,
                            double deflection, double threshold, bool faded)
{
    constexpr int windows = 200;
    constexpr double found_share = 0.9;
    constexpr double fading_margin = 6; // a first guess, from which it bisects in decibels
    constexpr double first_step = 3;    // so the steps together reach 9.5 dB each way
    constexpr double last_step = 1.02;  // under the error of so few windows
    window_simulation simulation(plan, discriminant, deflection, 0);
    double snr = plan.design_snr * (faded ? fading_margin : 1);
    for (double step = first_step; step > last_step; step = std::sqrt(step)) {
        int found = 0;
        for (int i = 0; i < windows; ++i) {
            found += simulation.score_of_signal(faded ? -snr * std::log((i + 0.5) / windows)
                                                      : snr) > threshold
                         ? 1
                         : 0;
        }
        snr *= found < found_share * windows ? step : 1 / step;
    }
    return snr;
}

} // namespace gr::kernelsense
