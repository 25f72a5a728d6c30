#include "change/changed_bands.h"

namespace gr::kernelsense {

spectrum_pair spectrum_pair::of(rows_view<float> earlier, rows_view<float> later)
{
    const matrix<double> old = matrix_of(earlier).cast<double>();
    // Differences of neighbours measure the noise, and are hardly moved by a trend.
    const doubles steps =
        (old.bottomRows(old.rows() - 1) - old.topRows(old.rows() - 1)).colwise().squaredNorm() /
        std::max(1.0, 2 * (old.rows() - 1.0));
    return { old.colwise().mean(), matrix_of(later).cast<double>().colwise().mean(),
             (steps * (1.0 / earlier.rows + 1.0 / later.rows)).sqrt() };
}

std::vector<band_change> changed_bands(const spectrum_pair& spectra, double sigmas,
                                       double least_db)
{
    const index_t bins = spectra.before.size();
    const double silence =
        1e-12 * std::max(spectra.before.mean(), spectra.after.mean()) + 1e-300;
    const auto decibels = [&](index_t first, index_t count) {
        return 10 * std::log10((spectra.after.segment(first, count).mean() + silence) /
                               (spectra.before.segment(first, count).mean() + silence));
    };
    doubles scores =
        (spectra.after - spectra.before) / (spectra.error + 1e-6 * spectra.before + silence);

    // The run of bins with the best combined score is taken out, again and again. Capping the
    // scores lets a strong band end where its skirts do, and keeps it in one piece.
    scores = scores.min(2 * sigmas).max(-2 * sigmas);
    std::vector<band_change> bands;
    for (int found = 0; found < 8; ++found) {
        index_t low = 0;
        index_t count = 0;
        double best = sigmas;
        for (index_t first = 0; first < bins; ++first) {
            double sum = 0;
            for (index_t size = 1;
                 first + size <= bins && !std::isnan(sum += scores[first + size - 1]); ++size) {
                const double score =
                    std::abs(sum) / std::sqrt(2 * size - 1); // Hann bins overlap
                if (score > best) {
                    std::tie(best, low, count) = std::tuple(score, first, size);
                }
            }
        }
        if (count == 0) {
            break;
        }
        scores.segment(low, count) = NAN;
        if (std::abs(decibels(low, count)) >= least_db) {
            bands.push_back({ static_cast<double>(low), static_cast<double>(low + count),
                              decibels(low, count) });
        }
    }
    std::ranges::sort(bands, [](const auto& a, const auto& b) {
        return std::abs(a.change_db) > std::abs(b.change_db);
    });
    return bands;
}

} // namespace gr::kernelsense
