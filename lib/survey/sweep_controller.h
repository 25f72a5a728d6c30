#pragma once

#include <gnuradio/kernelsense/survey.h>

namespace gr::kernelsense {

/*!
 * \brief Steps a radio through a band plan: retune, wait, take the windows, move on.
 *
 * It counts time in samples, and reaches the radio and its readers only through `outputs`.
 */
class sweep_controller
{
public:
    struct outputs {
        //! Commands a retune. Returns how many samples had arrived by then, pushed or not.
        std::function<std::uint64_t(double frequency)> retune;
        std::function<void(const decision&, const std::string& channel, std::uint64_t sweep)>
            decide;
        //! With no noise to judge against, this gets each unbroken window in place of a
        //! decision.
        std::function<void(double frequency, sample_view window)> record_noise;
    };

    sweep_controller(const std::vector<channel>& channels, const sweep_settings& settings,
                     const band_judge::noise_lookup& noise, outputs to);

    //! `marks` are those of these samples. Throws, and ends, if the radio never answers.
    void push(sample_view samples, const std::vector<radio_mark>& marks);
    //! Repeats the current retune with the next samples, as its answer may have been lost.
    void repeat_retune() { d_must_retune = true; }

    bool has_ended() const { return d_ended; }
    sensing_counters counters() const;
    double sensitivity_db(std::size_t channel, bool faded) const;

private:
    std::uint64_t settling() const;
    void retune(std::uint64_t now);
    void note(const radio_mark& mark);
    void collect(sample_view samples, std::uint64_t first);
    void take_window(std::uint64_t start);
    void record(decision d, std::uint64_t start);
    void give_up(std::uint64_t now);
    void move_on(std::uint64_t now);

    sweep_settings d_settings;
    outputs d_to;
    std::vector<channel> d_channels; //!< without their templates
    std::vector<tuning> d_stops;
    std::size_t d_window;
    radio_timeline d_timeline;
    std::optional<band_judge> d_judge;
    sensing_counters d_counters;

    std::uint64_t d_position = 0;
    std::uint64_t d_sweep = 0;
    std::size_t d_stop = 0;
    bool d_must_retune = true;
    std::uint64_t d_commanded_at = 0;
    std::optional<std::uint64_t> d_next_window; //!< its start, once the radio is tuned
    reason d_not_tuned;                         //!< why it is not, otherwise
    sample_buffer d_partial{ {}, true };
    std::size_t d_windows_taken = 0;                //!< at this stop
    std::vector<std::vector<decision>> d_by_window; //!< from each stop of this channel
    std::size_t d_unanswered = 0;                   //!< retunes in a row
    bool d_has_answered = false;
    bool d_ended = false;
};

} // namespace gr::kernelsense
