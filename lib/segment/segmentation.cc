#include "base/parallel.h"
#include "segment/cut_selection.h"
#include "segment/feature_map.h"

#include <gnuradio/kernelsense/segmentation.h>

#include <functional>

namespace gr::kernelsense {
namespace {

constexpr index_t most_exact = 50'000;
constexpr index_t most_exact_automatic = 8192; // it tries dozens of penalties
constexpr index_t most_for_lines = 2048;
constexpr index_t most_blocks_asked = 16384;
// Lines are tried only where they can be told from levels, and their fit is quick.
constexpr index_t most_columns_for_lines = 16;
constexpr index_t fewest_rows_for_lines = 12;
// The sample fits the kernel, and a part of it spans a Nystrom feature map.
constexpr std::size_t sample_rows = 960;
constexpr std::size_t landmarks = 192;
constexpr index_t map_rank = 64;

//! Gives rows [first, first + count) of a series that may be too long to hold.
using row_source = std::function<matrix<double>(index_t first, index_t count)>;

//! A series as the means of its blocks, and the way back from cuts between blocks.
struct blocked_series {
    row_source rows;
    index_t size;
    index_t block;
    matrix<double> means;

    blocked_series(row_source source, index_t length, index_t most_blocks)
        : rows(std::move(source)), size(length), block((length + most_blocks - 1) / most_blocks)
    {
        // The vectors left over at the end are seen only when the last cut is refined.
        const index_t blocks = size / block;
        const index_t group = std::max<index_t>(1, 512 / block);
        means.resize(blocks, rows(0, 1).cols());
        in_parallel((blocks + group - 1) / group, [&](index_t number, std::size_t) {
            const index_t first = number * group;
            const index_t count = std::min(group, blocks - first);
            const matrix<double> part = rows(first * block, count * block);
            const column<double> shares = column<double>::Constant(block, 1.0 / block);
            for (index_t i = 0; i < count; ++i) {
                simd::combine_rows(view_of(part).slice(i * block, block), shares.data(),
                                   &means(first + i, 0));
            }
        });
    }

    index_t in_blocks(index_t length) const { return (length + block - 1) / block; }

    //! Moves each cut, by up to two blocks, to where the fits on its two sides cross.
    cut_list refine(const cut_list& coarse, bool sloped, index_t min_size) const
    {
        cut_list cuts = coarse;
        for (std::size_t i = 0; i < cuts.size() && block > 1; ++i) {
            const index_t next = i + 1 < cuts.size() ? coarse[i + 1] : means.rows();
            const line_fit before(means, i > 0 ? coarse[i - 1] : 0, coarse[i], sloped);
            const line_fit after(means, coarse[i], next, sloped);
            const index_t low =
                std::max((coarse[i] - 2) * block, (i > 0 ? cuts[i - 1] : 0) + min_size);
            const index_t high =
                std::min((coarse[i] + 2) * block,
                         (i + 1 < cuts.size() ? next * block : size) - min_size);
            cuts[i] = low;
            const matrix<double> near = high > low ? rows(low, high - low) : matrix<double>();
            double cost = 0;
            double least = 0;
            for (index_t t = low; t < high; ++t) {
                const double time = (t + 0.5) / block - 0.5;
                cost += (near.row(t - low) - before.at(time)).squaredNorm() -
                        (near.row(t - low) - after.at(time)).squaredNorm();
                if (cost < least) {
                    std::tie(least, cuts[i]) = std::pair(cost, t + 1);
                }
            }
        }
        return cuts;
    }
};

class segmenter
{
public:
    segmenter(row_source rows, index_t size, const matrix<double>& sample,
              const segment_settings& settings)
        : d_rows(std::move(rows)), d_size(size), d_min_size(settings.min_size),
          d_settings(settings), d_sample(sample),
          d_kernel(settings.similarity.value_or(kernel::gaussian()).fitted_to(view_of(sample)))
    {
    }

    cut_list run()
    {
        if (d_settings.cuts || d_settings.penalty) {
            return as_asked();
        }
        cut_list cuts = automatic();
        if (d_settings.similarity || d_sample.cols() > most_columns_for_lines ||
            d_size < fewest_rows_for_lines) {
            return cuts;
        }

        blocked_series lines(d_rows, d_size, most_for_lines);
        tame_outliers(lines.means);
        cut_list coarse;
        for (const index_t cut : cuts) {
            coarse.push_back(std::clamp<index_t>((cut + lines.block / 2) / lines.block, 1,
                                                 lines.means.rows() - 1));
        }
        coarse.erase(std::unique(coarse.begin(), coarse.end()), coarse.end());
        const std::optional<cut_list> found =
            corners(lines.means, coarse, lines.in_blocks(d_min_size));
        return found ? lines.refine(*found, true, d_min_size) : cuts;
    }

private:
    blocked_series features(index_t most_blocks) const
    {
        return { [rows = d_rows,
                  map = feature_map(d_kernel, spread_rows(view_of(d_sample), landmarks),
                                    map_rank)](index_t first, index_t count) {
                    return map(rows(first, count));
                },
                 d_size, most_blocks };
    }

    cut_list search(const kernel& k, const matrix<double>& vectors, double penalty,
                    index_t min_size) const
    {
        const auto gain = kernel_gain(k, vectors);
        return d_settings.cuts
                   ? cuts_by_count(*gain, vectors.rows(), *d_settings.cuts, min_size)
                   : cuts_by_penalty(*gain, vectors.rows(), { penalty }, min_size)[0];
    }

    cut_list as_asked() const
    {
        const auto count = static_cast<index_t>(d_settings.cuts.value_or(0));
        const double penalty = d_settings.penalty.value_or(0);
        constexpr index_t most_states = 40'000'000;
        if (d_size <= most_exact && d_size * count <= most_states) {
            return search(d_kernel, d_rows(0, d_size), penalty, d_min_size);
        }
        const blocked_series blocks =
            features(std::min<index_t>(most_blocks_asked, most_states / (count + 1)));
        require((count + 1) * blocks.in_blocks(d_min_size) <= blocks.means.rows(),
                "{} cuts are too many for {} vectors of this min_size: give a penalty, or cut "
                "the input in parts",
                count, d_size);
        return blocks.refine(search(kernel::linear(), blocks.means, penalty / blocks.block,
                                    blocks.in_blocks(d_min_size)),
                             false, d_min_size);
    }

    cut_list automatic() const
    {
        const blocked_series blocks =
            features(d_size <= most_exact_automatic ? d_size : 2 * most_exact_automatic);
        cut_model model;
        model.min_size = blocks.in_blocks(d_min_size);
        // Under a bounded kernel, two cuts then cost more than a pair of outliers can gain.
        constexpr double outlier_penalty = 1.9;
        model.least_penalty = d_kernel.is_radial() ? outlier_penalty / blocks.block : 0;
        if (blocks.block > 1) {
            return blocks.refine(justified_cuts(*kernel_gain(kernel::linear(), blocks.means),
                                                blocks.means, model),
                                 false, d_min_size);
        }

        const matrix<double> vectors = d_rows(0, d_size);
        const doubles own = d_kernel.is_radial()
                                ? doubles::Ones(d_size).eval()
                                : (vectors.rowwise().squaredNorm().array() + d_kernel.offset())
                                      .pow(d_kernel.degree())
                                      .eval();
        model.unseen_variance = std::max(0.0, own.mean() - blocks.means.squaredNorm() / d_size);
        return justified_cuts(*kernel_gain(d_kernel, vectors), blocks.means, model);
    }

    row_source d_rows;
    index_t d_size;
    index_t d_min_size;
    const segment_settings& d_settings;
    const matrix<double>& d_sample;
    kernel d_kernel;
};

template <class T>
std::vector<std::size_t> segment_rows(rows_view<T> x, const segment_settings& settings)
{
    require_vectors(x, "x");
    require(!settings.cuts || !settings.penalty,
            "give the number of cuts or a penalty, not both");
    require(settings.penalty.value_or(1) > 0, "penalty must be positive, not {}",
            settings.penalty.value_or(1));
    require(settings.min_size >= 1 && x.rows < (std::size_t{ 1 } << 31),
            "min_size must be at least 1, and the length under 2^31");
    require(settings.cuts.value_or(0) == 0 || *settings.cuts < x.rows / settings.min_size,
            "{} cuts need more than {} vectors, with min_size {}", settings.cuts.value_or(0),
            x.rows, settings.min_size);
    if (x.rows / 2 < settings.min_size || settings.cuts == 0U) {
        return {};
    }

    Eigen::RowVectorXd origin = Eigen::RowVectorXd::Zero(x.cols);
    Eigen::RowVectorXd scale = Eigen::RowVectorXd::Ones(x.cols);
    if (!settings.similarity || settings.similarity->kind() == kernel::family::linear) {
        for (std::size_t i = 0; i < x.rows; ++i) {
            origin += matrix_of(x).row(i).template cast<double>();
        }
        origin /= x.rows;
    }
    if (!settings.similarity) {
        // A wild value must not shrink its column, so the spread is a mean distance from the
        // mean.
        Eigen::RowVectorXd spread = Eigen::RowVectorXd::Zero(x.cols);
        for (std::size_t i = 0; i < x.rows; ++i) {
            spread += (matrix_of(x).row(i).template cast<double>() - origin).cwiseAbs();
        }
        spread /= x.rows;
        scale =
            (spread.array() > 1e-13 * origin.array().abs()).select(spread.cwiseInverse(), 0);
    }
    const row_source rows = [&](index_t first, index_t count) {
        matrix<double> part = matrix_of(x).middleRows(first, count).template cast<double>();
        for (auto row : part.rowwise()) {
            row = (row - origin).cwiseProduct(scale);
        }
        return part;
    };
    const matrix<double> sample =
        (spread_rows(x, sample_rows).template cast<double>().rowwise() - origin) *
        scale.asDiagonal();
    const cut_list cuts = segmenter(rows, x.rows, sample, settings).run();
    return { cuts.begin(), cuts.end() };
}

} // namespace

std::vector<std::size_t> segment(rows_view<float> x, const segment_settings& settings)
{
    return segment_rows(x, settings);
}
std::vector<std::size_t> segment(rows_view<double> x, const segment_settings& settings)
{
    return segment_rows(x, settings);
}

} // namespace gr::kernelsense
