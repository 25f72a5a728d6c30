#pragma once

#include "base/dense.h"
#include "base/random.h"
#include "stats/memory.h"

#include <functional>

namespace gr::kernelsense {

//! Ways to deal the pooled vectors into two samples, a block of neighbours at a time.
struct splits {
    std::vector<index_t> edges; //!< block u holds vectors edges[u] to edges[u + 1] - 1
    matrix<double> first; //!< how often each block is in the first sample; a row for each split
    matrix<double> second;

    //! The samples as they are, vector by vector.
    static splits observed(index_t first_size, index_t second_size);

    index_t blocks() const { return first.cols(); }
    column<double> block_sizes() const;
    //! Adds up the rows of each block.
    matrix<double> block_sums(const matrix<double>& rows) const;
    //! From counts of blocks to counts of vectors.
    matrix<double> by_vector(const matrix<double>& counts) const;
};

//! A two-sample statistic, or anything that ranks splits as it does.
using split_ranking = std::function<doubles(const splits&)>;

//! The block length at which permutation keeps its level, as far as the sizes allow.
index_t block_length(const memory& m, index_t first_size, index_t second_size);

//! The share of resamples, with the observed one among them, that rank at least as high as it.
double resampled_p_value(const split_ranking& rank, index_t first_size, index_t second_size,
                         index_t block, bool with_replacement, std::size_t resamples,
                         random_source& random);

//! Whether `value` ties with `observed` or passes it, allowing for rounding.
inline bool reaches(double value, double observed)
{
    return value >= observed - 1e-9 * std::abs(observed) - 1e-300;
}

} // namespace gr::kernelsense
