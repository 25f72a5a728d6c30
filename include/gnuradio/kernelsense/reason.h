#pragma once

#include <iosfwd>
#include <string>

namespace gr::kernelsense {

// clang-format off
#define KERNELSENSE_CAUSES(X) \
    X(none, "") \
    X(louder, "louder") \
    X(shape, "shape") \
    X(mismatch, "mismatch") \
    X(not_finite, "not finite") \
    X(silence, "silence") \
    X(too_quiet, "too quiet") \
    X(overload, "overload") \
    X(overflow, "overflow") \
    X(gap, "gap") \
    X(time_jump, "time jump") \
    X(retune, "retune") \
    X(settling, "settling") \
    X(rate_change, "rate change") \
    X(frames_skip_samples, "frames skip samples") \
    X(no_template, "no template") \
    X(not_calibrated, "not calibrated") \
    X(calibrating, "calibrating") \
    X(calibration_refused, "calibration refused") \
    X(no_noise_recorded, "no noise was recorded at this tuning") \
    X(retune_unanswered, "the radio did not answer the retune") \
    X(wrong_tuning, "wrong tuning") \
    X(unlisted, "") /* from a sensor of a later release: the detail holds its words */
// clang-format on

enum class cause {
#define KERNELSENSE_CAUSE(name, text) name,
    KERNELSENSE_CAUSES(KERNELSENSE_CAUSE)
#undef KERNELSENSE_CAUSE
};

//! Why a window is `other` or `invalid`.
struct reason {
    cause kind = cause::none;
    std::string detail; //!< particulars for a person to read, such as the radio's actual rate

    reason() = default;
    reason(cause why, std::string particulars = {}) : kind(why), detail(std::move(particulars))
    {
    }

    bool empty() const { return kind == cause::none; }
};

//! As messages give it: the cause's name, and after a colon any detail.
std::string name_of(const reason& r);
reason reason_named(const std::string& text);
std::ostream& operator<<(std::ostream& out, const reason& r);

} // namespace gr::kernelsense
