#pragma once

#include "scan/plane.h"
#include "scan/steady_signals.h"

namespace gr::kernelsense {

/*!
 * \brief The noise floor of a plane: its colour, and its level from row to row.
 *
 * It begins from the quiet times and the quiet frequencies of the first rows, and then follows
 * the cells that no signal has claimed.
 */
class scan_floor
{
public:
    //! It is learned afresh where it has been hidden for `patience` rows.
    explicit scan_floor(index_t patience) : d_patience(patience) {}

    //! The end of a signal that filled the band from the first row, and so passed for the
    //! floor.
    struct lifting {
        index_t row;
        float gain; //!< the true floor, over what was taken for it
    };

    //! Divides new rows by the floor.
    std::optional<lifting> whiten(scan_plane& plane, span rows);
    //! Takes rows that have been searched.
    void update(const scan_plane& plane, span rows);

    //! False until there has been more than silence.
    bool is_known() const { return d_mean.power.size() > 0; }
    const floats& power() const { return d_floor; }
    const floats& inverse() const { return d_inverse; }
    //! The deviation of the logarithm of a row's level, beyond that of steady noise.
    double unevenness() const { return d_unevenness; }

private:
    void relearn(const scan_plane& plane);
    void smooth();
    //! The level of each row over the floor's, or zero if it has none.
    floats levels_of(const scan_plane& plane, span rows) const;

    index_t d_patience;
    mean_spectrum d_mean;
    floats d_floor;
    floats d_inverse;
    floats d_seen; //!< rows in which each bin was quiet, since d_checked_at
    index_t d_checked_at = 0;
    float d_gain = 1; //!< the usual one in the latest rows, which d_mean does not have yet
    double d_unevenness = 0;
    bool d_has_lifted = false;
};

} // namespace gr::kernelsense
