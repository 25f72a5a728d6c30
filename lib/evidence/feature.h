#pragma once

#include "evidence/detector.h"
#include "evidence/gated_recording.h"

#include <gnuradio/kernelsense/features.h>

#include <nlohmann/json_fwd.hpp>

namespace gr::kernelsense {

class feature
{
public:
    virtual ~feature() = default;

    //! Adds its own fields to the template's file.
    virtual void write(const template_header& header, nlohmann::json& file) const = 0;
    //! A sentence on what it says of the transmitter, or nothing.
    virtual std::string description() const { return {}; }
    //! Null, if it can show nothing in such windows.
    virtual std::unique_ptr<detector> make_detector(const template_header& header,
                                                    const calibration& c) const = 0;

    //! The papers' methods and the baselines name themselves here, and detect without the
    //! template's other features, so that they can be compared. All others are combined.
    virtual std::optional<method> sole_method() const { return {}; }
    virtual void request(front_end_needs& /*needs*/) const {}
    //! Throws std::invalid_argument if it cannot work in a sensor of so many `templates`.
    virtual void require_usable(const template_header& /*header*/,
                                const sensing_settings& /*settings*/,
                                std::size_t /*templates*/) const
    {
    }
    //! Throws unusable_noise if it shows in a recording that should hold only noise.
    virtual void require_absent_from(sample_view /*noise*/, const template_header& /*header*/,
                                     const sensing_settings& /*settings*/) const
    {
    }
};

//! How the features of one kind are made. Each function gives null if there is none.
struct evidence_kind {
    feature_ptr (*learn)(const gated_recording& recording, const template_header& header,
                         const learning_settings& settings);
    feature_ptr (*read)(const nlohmann::json& file, template_header& header);
};

//! In the order in which a template lists their features.
const std::vector<evidence_kind>& evidence_kinds();

//! Refuses frequencies that no radio has, before they can overflow a bin's index.
inline bool is_plausible(double hertz) { return std::abs(hertz) < 1e13; }

} // namespace gr::kernelsense
