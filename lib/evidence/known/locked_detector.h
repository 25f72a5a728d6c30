#pragma once

#include "evidence/detector.h"
#include "evidence/known/known_waveform.h"

namespace gr::kernelsense {

//! Adds up a known waveform's repeats on the frequency of a pilot that the spectrum has found.
//! It tells the transmitter from a tone, and detects nothing by itself.
class locked_detector : public detector
{
public:
    locked_detector(known_waveforms known, const spectrum_layout& layout);

    //! Whether the window has enough repeats to tell anything.
    bool is_usable() const;

    std::string name() const override { return "known waveform"; }
    role plays() const override { return { false, true, true }; }
    std::unique_ptr<scratch> make_scratch() const override;
    std::optional<double> follow(const observation& seen, scratch& space,
                                 const clue& given) const override;
    identity identify(const observation& seen, const scratch& space) const override;
    testimony testify(const scratch& space, double snr) const override;

private:
    struct findings : scratch {
        explicit findings(const locked_detector& owner);

        baseband extract;
        fourier forward;
        fourier backward;
        complexes turned;
        matrix<std::complex<float>> matches; //!< a row for each group of repeats
        complexes sums;
        index_t repeats = 0;
        double power = 0; //!< none, if there was no pilot to lock to
    };

    double deflection_of_one(double snr) const;
    //! Sets `power`, and returns -log p.
    double add_up(index_t group, findings& found) const;

    known_waveforms d_known;
    spectrum_layout d_layout;
    index_t d_period;
    index_t d_most_repeats;
    complexes d_pattern; //!< the conjugates of the waveform's bins
};

} // namespace gr::kernelsense
