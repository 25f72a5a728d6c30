#pragma once

#include "evidence/known/known_waveform.h"

namespace gr::kernelsense {

/*!
 * \brief Seeks waveforms of one period at every time, carrier offset and clock error.
 *
 * The samples are cut into periods, and each is correlated with a waveform on a circle. The
 * repeats add as powers, each over the energy under it, so that a burst counts for no more than
 * noise.
 */
class repeat_search
{
public:
    class scratch
    {
    public:
        explicit scratch(const repeat_search& owner);

    private:
        friend class repeat_search;

        fourier d_forward; //!< with an output for each period, and again half a bin up
        fourier d_backward;
        circular_correlator d_energy_under;
        matrix<float> d_weights;
        matrix<float> d_powers;
        floats d_sums;
    };

    //! For the waveforms from `first` to `end`, within `range` Hz each way, in so many samples.
    repeat_search(const known_waveforms& known, std::size_t first, std::size_t end,
                  double range, index_t samples);

    index_t period() const { return d_period; }
    index_t repeats() const { return d_repeats; }
    //! Searches no more of them than this.
    void limit_repeats(index_t most) { d_repeats = std::min(d_repeats, most); }
    //! Rough nanoseconds, only to keep to a budget.
    double cost() const;
    //! How many independent places it tries.
    double tries() const;
    //! -log p for one place, with more `looks` of the same noise than its repeats.
    double neg_log_p(double power, index_t more_looks = 0) const;
    //! The power that one place passes with this chance.
    double power_at(double chance) const;

    //! The best peak of each waveform at each offset.
    std::vector<sync_peak> operator()(const Eigen::Ref<const complexes>& x,
                                      scratch& space) const;

private:
    index_t clock_reach() const;
    //! How much later than on time a repeat is, for one of the clock errors.
    index_t drift(index_t repeat, index_t clock) const;
    void prepare(const Eigen::Ref<const complexes>& x, scratch& space) const;
    sync_peak fold(scratch& space) const;

    std::size_t d_first;
    index_t d_period;
    index_t d_repeats;
    bool d_repeats_are_alike;
    index_t d_step;        //!< half bins between offsets
    index_t d_reach;       //!< steps each way
    double d_sample_share; //!< of the rate that the waveforms fill
    floats d_envelope;
    double d_freedom;                  //!< of the energy under a waveform
    std::vector<complexes> d_patterns; //!< the conjugates of their bins
};

} // namespace gr::kernelsense
