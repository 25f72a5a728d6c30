#include "segment/codebook.h"

#include "base/random.h"

namespace gr::kernelsense {

codebook::codebook(rows_view<float> examples, index_t words, std::uint64_t seed)
    : d_dimensions(examples.cols)
{
    require_vectors(examples, "the examples");
    require(words >= 1 && words <= 4096, "a codebook has from 1 to 4096 words, not {}", words);
    constexpr index_t examples_for_each_word = 160;
    constexpr int lloyd_rounds = 15; // histograms need no exact k-means
    const matrix<float> sample = spread_rows(examples, examples_for_each_word * words);
    random_source random(seed);
    matrix<float> centers(words, examples.cols);
    // One start from each stretch of the examples, so that every part of a programme has words.
    for (index_t w = 0; w < words; ++w) {
        centers.row(w) =
            sample.row(static_cast<index_t>((w + random.uniform()) * sample.rows() / words));
    }
    for (int round = 0; round < lloyd_rounds; ++round) {
        set_words(centers);
        matrix<float> sums = matrix<float>::Zero(words, examples.cols);
        std::vector<float> counts(words);
        const std::vector<std::int32_t> nearest = spell(view_of(sample));
        for (index_t i = 0; i < sample.rows(); ++i) {
            sums.row(nearest[i]) += sample.row(i);
            counts[nearest[i]] += 1;
        }
        for (index_t w = 0; w < words; ++w) {
            if (counts[w] > 0) {
                centers.row(w) = sums.row(w) / counts[w];
            }
        }
    }
    set_words(centers);
}

void codebook::set_words(const matrix<float>& words)
{
    d_words.assign(view_of(words));
    d_half_norms = words.rowwise().squaredNorm() / 2;
}

std::vector<std::int32_t> codebook::spell(rows_view<float> vectors)
{
    require(vectors.cols == d_dimensions, "the words have {} dimensions, not {}", d_dimensions,
            vectors.cols);
    constexpr std::size_t batch = 96;
    std::vector<std::int32_t> nearest(vectors.rows);
    for (std::size_t first = 0; first < vectors.rows; first += batch) {
        matrix<float> scores =
            d_words.evaluate(vectors.slice(first, std::min(batch, vectors.rows - first)));
        scores.rowwise() -= d_half_norms;
        for (index_t i = 0; i < scores.rows(); ++i) {
            scores.row(i).maxCoeff(&nearest[first + i]);
        }
    }
    return nearest;
}

} // namespace gr::kernelsense
