#pragma once

#include "scan/channel.h"
#include "scan/ladder.h"

namespace gr::kernelsense {

//! The log-likelihood ratio of a Gaussian signal over noise, as a straight line in the power.
struct likelihood_ratio {
    //! `level` is the signal's excess. A mean excess under `least` counts against it.
    explicit likelihood_ratio(double level, double least = 0)
        : slope(level / (1 + level)), zero(std::max(least, std::log1p(level) / slope - 1))
    {
    }

    double operator()(double excess) const { return slope * (excess - zero); }

    double slope;
    double zero;
};

//! The run of places whose scores have the highest sum.
template <class Score>
span best_run(span places, Score score)
{
    span best{ places.first, places.first };
    double highest = -std::numeric_limits<double>::infinity();
    double sum = 0;
    for (index_t i = places.first, first = i; i < places.end; ++i) {
        if (sum < 0) {
            sum = 0;
            first = i;
        }
        sum += score(i);
        if (sum > highest) {
            highest = sum;
            best = { first, i + 1 };
        }
    }
    return best;
}

//! The excess of each bin over some rows, measured only as far out as it is asked for.
class bin_profile
{
public:
    bin_profile(const scan_plane& plane, span rows, double level);

    excess operator[](index_t bin);
    excess over(span bins);

private:
    const scan_plane& d_plane;
    span d_rows;
    double d_level;
    floats d_sums;
    floats d_weights;
    std::vector<bool> d_is_measured; //!< for each chunk
};

//! The strongest part of one signal, over the rows in view for which it is on without a break.
struct outline {
    box core;
    double level = 0;          //!< its mean excess
    bool is_open = false;      //!< it may go on beyond the last row
    bool continues = false;    //!< one that was open
    bool has_partners = false; //!< its core takes in several tones, and the gaps between them
};

//! Grows or trims a seed to the box that is likeliest to be its signal. There is none, if the
//! seed proves to be only a fleck among stronger signals' claims.
std::optional<outline> outline_from(const scan_plane& plane, channeliser& channels,
                                    const seed& start);
//! Follows an open outline into later rows. They are none if it has not gone on, or not yet.
outline continuation_of(const scan_plane& plane, const outline& earlier);

} // namespace gr::kernelsense
