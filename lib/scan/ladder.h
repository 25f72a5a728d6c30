#pragma once

#include "scan/plane.h"

namespace gr::kernelsense {

//! A box that holds more than noise.
struct seed {
    box area;
    double level = 0;     //!< its mean residual
    double threshold = 0; //!< which that passed

    //! Highest for the largest box that lies inside the densest signal.
    double merit() const { return (1 + level) / (1 + threshold); }
};

/*!
 * \brief Tests boxes of every size on the plane, at a chosen rate of false alarms.
 *
 * Heights and widths are the powers of two, and each box overlaps the next by half. Each size
 * has an equal share of the false alarms.
 */
class box_ladder
{
public:
    box_ladder(index_t bins, double false_alarms_per_row);

    void set_false_alarms_per_row(double rate);
    //! Raises the thresholds for noise whose level varies so much from row to row.
    void allow_for(double unevenness);
    //! Has the next search test the boxes that touch these rows.
    void revisit(span rows);
    bool has_work() const { return !d_to_visit.empty(); }
    //! The best seeds, best first. Rows from `end` on are left alone; it is a whole block
    //! unless `is_last`. `foreseen` is as for scan_plane::residual().
    std::vector<seed> search(const scan_plane& plane, index_t end, bool is_last,
                             const float* foreseen);
    //! The seed as it stands after later claims, if it still passes.
    static std::optional<seed> retest(const scan_plane& plane, seed old);

private:
    //! Adds up pairs of cells, of one height after another, as they come.
    struct cascade {
        matrix<float> earlier; //!< the last cell of each height
        matrix<float> pairs;   //!< that and the one before it
        std::vector<bool> is_new;
    };

    void climb(const float* cell, index_t end_row, index_t from, index_t to, bool is_new);
    void test(const float* sums, index_t height_index, index_t end_row);
    void search_block(const scan_plane& plane, index_t block, const float* foreseen,
                      bool tested);

    index_t d_bins;
    index_t d_widths;
    Eigen::ArrayXXd d_by_chance;  //!< the logarithms of the thresholds for steady noise
    Eigen::ArrayXXd d_deviations; //!< of a normal law, with the same chance
    Eigen::ArrayXXf d_thresholds; //!< on mean residuals, by height and width
    cascade d_cascade;
    matrix<float> d_blocks; //!< the sums of the rows of each block that is kept
    floats d_row;
    floats d_halved;
    floats d_peaks;
    std::vector<span> d_to_visit;
    span d_rows;                 //!< that may be searched
    std::vector<seed> d_by_tile; //!< the best seed in each part of each block
};

} // namespace gr::kernelsense
