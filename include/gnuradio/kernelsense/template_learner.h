#pragma once

#include <gnuradio/kernelsense/signal_template.h>
#include <gnuradio/kernelsense/typed_block.h>
#include <gnuradio/sync_block.h>

namespace gr::kernelsense {

/*!
 * \brief Learns a template from the stream, on request.
 *
 * Any message on "learn" starts it. The result goes out on "template" and to `path`, if that
 * is not empty; a refusal goes out on "status". Broken stretches are skipped, and a retune
 * starts it again.
 */
class template_learner : virtual public gr::sync_block
{
public:
    using sptr = std::shared_ptr<template_learner>;
    static constexpr double default_seconds = 1; //!< of stream, for `samples`
    static constexpr bool default_at_start = true;

    //! With `vlen` over one the input is frames, which set the template's frame and hop.
    static sptr make(bool iq, double sample_rate, const learning_settings& settings,
                     std::size_t samples, const std::filesystem::path& path = {},
                     bool at_start = default_at_start, std::size_t vlen = 1);

    virtual void learn() = 0;
    //! The last template that it learned.
    virtual std::optional<signal_template> learned() const = 0;
};

using template_learner_c = typed_block<template_learner, true>;
using template_learner_f = typed_block<template_learner, false>;

} // namespace gr::kernelsense
