#pragma once

#include "evidence/detector.h"

#include <gnuradio/kernelsense/features.h>

namespace gr::kernelsense {

/*!
 * \brief A template's PSD laid over one receiver's bins: what to look for, and where.
 *
 * Pilots are sought bin by bin, at half-bin steps. The rest of the PSD is compared in cells of
 * neighbouring bins, as wide as its detail allows.
 */
struct spectral_plan {
    //! A run of carrier offsets, in half bins.
    struct offset_range {
        index_t first;
        index_t count;
    };
    struct pilot {
        index_t position; //!< half bins from the lowest judged bin, at zero offset
        double gain;      //!< its power over a bin's noise, at an SNR of one
    };

    index_t cells = 0;
    index_t cell_bins = 0;
    int segments = 0;
    floats shape;     //!< the signal over the mean noise in each cell, at an SNR of one
    floats detail;    //!< what is left of that without the level and smooth colour
    floats whitening; //!< of each cell
    std::vector<pilot> pilots;
    std::vector<offset_range> ranges;
    std::vector<index_t> offsets; //!< in half bins: all in range, or a cell apart with no pilot
    std::vector<index_t> offset_cell; //!< for each offset, its place in cell_shifts
    std::vector<index_t> cell_shifts; //!< the distinct shifts of the cells, wrapped
    double search_center = 0; //!< Hz from the template's own place to the middle of the search
    double design_snr = 0;    //!< where detection begins, so where weights matter
    double shape_whitening = 1; //!< the whitening where the shape has its power
    //! Of the smooth colour that is projected out. It is zero if the noise does not drift, or
    //! if dividing by the window's colour does the same for this shape.
    int colour_order = 0;
    double width = 0;      //!< cells, of a flat signal with the shape's power and variance
    index_t middle = 0;    //!< the cell at the median of its power
    bool has_comb = false; //!< some of its lines are in the shape, not among the pilots
    bool fills_band = false;
    bool flat_top = false;
    bool frequency_agile = false;

    spectral_plan(const template_header& header, const signature& s, const calibration& c);

    //! The cell that holds a pilot, at one of the offsets.
    index_t pilot_cell(std::size_t which, index_t offset) const
    {
        return wrap(pilots[which].position + offsets[offset], 2 * cells * cell_bins) /
               (2 * cell_bins);
    }
    bool is_narrow() const { return width > 0 && 4 * width < cells; }
    //! The shape at one of the cell shifts. It goes on past the band's ends as it is there.
    floats shape_at(index_t shift) const;
    //! Independent bins behind a cell.
    int cell_count() const { return static_cast<int>(cell_bins) * segments; }
};

} // namespace gr::kernelsense
