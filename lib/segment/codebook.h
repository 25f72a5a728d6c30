#pragma once

#include "kernels/gram.h"

namespace gr::kernelsense {

//! The words of a bag-of-words model, found by k-means.
class codebook
{
public:
    codebook(rows_view<float> examples, index_t words, std::uint64_t seed);

    //! The nearest word to each vector.
    std::vector<std::int32_t> spell(rows_view<float> vectors);

private:
    void set_words(const matrix<float>& words);

    gram_columns<float> d_words{ kernel::linear() };
    Eigen::RowVectorXf d_half_norms;
    std::size_t d_dimensions;
};

} // namespace gr::kernelsense
