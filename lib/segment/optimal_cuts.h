#pragma once

#include "kernels/gram.h"

#include <memory>

// The search for cuts, apart from what a segment is worth. Least cost is most gain, where a
// segment's gain is the scatter that its own mean, or its own line, explains.
namespace gr::kernelsense {

using cut_list = std::vector<index_t>;

class segment_gain
{
public:
    virtual ~segment_gain() = default;
    //! Sets gains[s] to that of segment [s, end), for each s from `first`. Each call has the
    //! next `end`, from one up, and a `first` that is no smaller than before. A new search
    //! starts from one again.
    virtual void gains_to(index_t end, index_t first, double* gains) = 0;
};

//! The vectors must outlive it.
std::unique_ptr<segment_gain> kernel_gain(const kernel& k, const matrix<double>& vectors);
//! Of a mean, or with `sloped` of a straight line, in each column.
std::unique_ptr<segment_gain> line_gain(const matrix<double>& series, bool sloped);

//! The best cuts at each of these penalties, in one pass.
std::vector<cut_list> cuts_by_penalty(segment_gain& gain, index_t size,
                                      const std::vector<double>& penalties, index_t min_size);
cut_list cuts_by_count(segment_gain& gain, index_t size, index_t count, index_t min_size);

} // namespace gr::kernelsense
