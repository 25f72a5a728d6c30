#include "base/require.h"
#include "blocks/outbox.h"
#include "blocks/ports.h"
#include "blocks/radio_tags.h"
#include "blocks/unframer.h"

#include <gnuradio/kernelsense/messages.h>
#include <gnuradio/kernelsense/template_learner.h>

#include <atomic>
#include <mutex>

namespace gr::kernelsense {
namespace {

class template_learner_impl : public template_learner
{
public:
    template_learner_impl(bool iq, double sample_rate, learning_settings settings,
                          std::size_t samples, std::string path, bool at_start,
                          std::size_t vlen)
        : gr::sync_block("template_learner", sample_port(iq, vlen), no_ports()),
          d_sample_rate(sample_rate), d_settings(std::move(settings)), d_wanted(samples),
          d_path(std::move(path)), d_outbox(*this, { "template" }), d_tags(vlen),
          d_unframe(iq, vlen),
          d_timeline(sample_rate, d_settings.center_frequency, default_settle),
          d_requested(at_start)
    {
        require(samples >= 2048, "the learner needs at least 2048 samples, not {}", samples);
        fresh_learner(); // checks the settings now, not in work()
        message_port_register_in(pmt::intern("learn"));
        set_msg_handler(pmt::intern("learn"), [this](const pmt::pmt_t&) { learn(); });
    }

    void learn() override { d_requested = true; }

    std::optional<signal_template> learned() const override
    {
        const std::lock_guard lock(d_mutex);
        return d_learned;
    }

    int work(int count, gr_vector_const_void_star& input,
             gr_vector_void_star& /*output*/) override
    {

        for (const radio_mark& mark : d_tags.read(*this, count)) {
            d_timeline.mark(mark);
        }
        sample_view samples = d_unframe(input[0], count, d_tags.hop());
        d_outbox.attempt([&] {
            if (d_requested.exchange(false)) {
                restart();
            }
            while (d_learner && samples.size > 0) {
                const std::size_t piece = std::min<std::size_t>(4096, d_wanted - d_taken);
                const std::size_t taken = std::min(samples.size, piece - d_piece.size());
                d_piece.append(samples.slice(0, taken));
                samples = samples.slice(taken, samples.size - taken);
                d_index += taken;
                if (d_piece.size() == piece) {
                    take_piece();
                }
            }
        });
        d_index += samples.size;
        d_timeline.forget_before(d_index - d_piece.size());
        d_outbox.finish_work(count);
        return count;
    }

    //! A stream that ends early still leaves its template, from what there was.
    bool stop() override
    {
        if (d_learner && d_taken > 0) {
            d_learner->push(d_piece.view());
            d_outbox.attempt([this] { finish(); });
        }
        return true;
    }

private:
    learner fresh_learner()
    {
        learning_settings settings = d_settings;
        settings.center_frequency = d_timeline.frequency_at(d_index);
        if (d_unframe.length() > 1 && settings.how != method::spectral) {
            settings.frame = d_unframe.length();
            settings.hop = d_tags.hop();
        }
        return { d_sample_rate, settings };
    }

    void restart()
    {
        d_learner = fresh_learner();
        d_frequency = d_timeline.frequency_at(d_index);
        d_piece.data.clear();
        d_taken = 0;
    }

    void take_piece()
    {
        if (d_timeline.frequency_at(d_index - 1) != d_frequency) {
            return restart();
        }
        if (d_timeline.fault(d_index - d_piece.size(), d_index).empty()) {
            d_learner->push(d_piece.view());
            d_taken += d_piece.size();
        }
        d_piece.data.clear();
        if (d_taken == d_wanted) {
            finish();
        }
    }

    void finish()
    {
        const signal_template result = std::exchange(d_learner, std::nullopt)->finish();
        {
            const std::lock_guard lock(d_mutex);
            d_learned = result;
        }
        d_outbox.publish("template", to_pdu(result));
        if (!d_path.empty()) {
            result.save(d_path);
        }
    }

    double d_sample_rate;
    learning_settings d_settings;
    std::size_t d_wanted;
    std::string d_path;
    outbox d_outbox;
    tag_reader d_tags;
    unframer d_unframe;
    radio_timeline d_timeline;
    std::atomic<bool> d_requested;
    std::optional<learner> d_learner;
    std::optional<double> d_frequency;
    sample_buffer d_piece;
    std::size_t d_taken = 0;
    std::uint64_t d_index = 0;
    mutable std::mutex d_mutex;
    std::optional<signal_template> d_learned;
};

} // namespace

template_learner::sptr template_learner::make(bool iq, double sample_rate,
                                              const learning_settings& settings,
                                              std::size_t samples, const std::string& path,
                                              bool at_start, std::size_t vlen)
{
    return gnuradio::make_block_sptr<template_learner_impl>(iq, sample_rate, settings, samples,
                                                            path, at_start, vlen);
}

} // namespace gr::kernelsense
