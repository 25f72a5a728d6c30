#pragma once

#include "evidence/baseband.h"

#include <string>

namespace gr::kernelsense {

//! Samples that a transmitter sends again after every `period`, at its band's rate.
struct known_waveform {
    std::string name; //!< what a decision's `detail` calls it
    complexes samples;
    index_t period = 0;
    double energy = 0; //!< of one repeat, in samples of the whole signal's power in that band
};

//! Where a search found one.
struct sync_peak {
    std::size_t waveform = 0;
    double offset = 0;           //!< cycles a sample
    std::vector<index_t> starts; //!< of each repeat
    double power = 0;            //!< summed over those, each in units of the noise
};

//! What a standard sends beside its known waveform, as one of many sequences.
struct sync_reading {
    double power = 0; //!< of the best, as one more look
    double tries = 1;
    std::string detail;
};

//! The waveforms of which a transmitter sends one.
struct known_waveforms {
    waveform_band band;
    std::vector<known_waveform> waveforms;
    //! Hz from the band's centre to a pilot that keeps their phase, so that repeats add as
    //! voltages. They are then sought only once that pilot has been found.
    std::optional<double> pilot{};
    double usual_offset = 0; //!< Hz to search each way, at least, if the tuning is not known
    double window = 0;       //!< s that a default window should last
    bool is_required = true; //!< false if only some of the transmitters send them
    //! A standard's sequences are made to be unlike anything else. A learned one may be a
    //! little like a stranger that repeats as often, so that its repeats are worth only one
    //! look.
    bool is_learned = false;
    sync_reading (*read_on)(const Eigen::Ref<const complexes>& x,
                            const sync_peak& peak) = nullptr;
};

} // namespace gr::kernelsense
