#include "segment/optimal_cuts.h"

namespace gr::kernelsense {
namespace {

//! The best total gain of the first t vectors, for one penalty or one number of segments.
struct layer {
    std::size_t source; //!< the layer that its last segment extends
    double penalty;
    std::vector<double> best;
    std::vector<std::int32_t> last_start;
    std::vector<std::int32_t> first_useful; //!< a ring, as found in the last min_size steps
};

layer make_layer(std::size_t source, double penalty, index_t size, index_t min_size)
{
    return { source, penalty, std::vector<double>(size + 1, -INFINITY),
             std::vector<std::int32_t>(size + 1), std::vector<std::int32_t>(min_size) };
}

void search(segment_gain& gain, std::vector<layer>& layers, std::size_t first_layer,
            index_t size, index_t min_size)
{
    std::vector<double> gains(size);
    for (index_t end = 1; end <= size; ++end) {
        index_t first = end - 1;
        for (std::size_t i = first_layer; i < layers.size(); ++i) {
            first = std::min<index_t>(first, layers[i].first_useful[end % min_size]);
        }
        gain.gains_to(end, first, gains.data());
        for (std::size_t i = first_layer; i < layers.size() && end >= min_size; ++i) {
            layer& l = layers[i];
            const std::vector<double>& source = layers[l.source].best;
            index_t from = l.first_useful[end % min_size];
            const index_t start =
                from + simd::best_sum(&source[from], &gains[from], end - min_size + 1 - from);
            l.best[end] = source[start] + gains[start] - l.penalty;
            l.last_start[end] = static_cast<std::int32_t>(start);
            // Splitting never loses gain, so a start that a cut here already beats stays
            // beaten, once a segment from here is long enough.
            from = std::max<index_t>(from, l.first_useful[(end - 1) % min_size]);
            while (from < end - min_size + 1 && source[from] + gains[from] < source[end]) {
                ++from;
            }
            l.first_useful[end % min_size] = static_cast<std::int32_t>(from);
        }
    }
}

cut_list trace_back(const std::vector<layer>& layers, std::size_t last, index_t size)
{
    cut_list cuts;
    for (index_t start = layers[last].last_start[size]; start > 0;
         start = layers[last].last_start[start]) {
        cuts.push_back(start);
        last = layers[last].source;
    }
    std::ranges::reverse(cuts);
    return cuts;
}

} // namespace

std::vector<cut_list> cuts_by_penalty(segment_gain& gain, index_t size,
                                      const std::vector<double>& penalties, index_t min_size)
{
    std::vector<layer> layers;
    for (const double penalty : penalties) {
        layers.emplace_back(make_layer(layers.size(), penalty, size, min_size)).best[0] = 0;
    }
    search(gain, layers, 0, size, min_size);
    std::vector<cut_list> found(layers.size());
    for (std::size_t i = 0; i < layers.size(); ++i) {
        found[i] = trace_back(layers, i, size);
    }
    return found;
}

cut_list cuts_by_count(segment_gain& gain, index_t size, index_t count, index_t min_size)
{
    std::vector<layer> layers{ make_layer(0, 0, size, min_size) };
    layers[0].best[0] = 0;
    for (index_t segments = 0; segments <= count; ++segments) {
        layers.push_back(make_layer(segments, 0, size, min_size));
    }
    search(gain, layers, 1, size, min_size);
    return trace_back(layers, count + 1, size);
}

} // namespace gr::kernelsense
