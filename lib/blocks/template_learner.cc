#include "base/require.h"
#include "blocks/ports.h"
#include "blocks/stream_block.h"
#include "blocks/unframer.h"
#include "evidence/gated_recording.h"

#include <gnuradio/kernelsense/messages.h>
#include <gnuradio/kernelsense/template_learner.h>

#include <atomic>
#include <mutex>

namespace gr::kernelsense {
namespace {

class template_learner_impl : public template_learner, public stream_block
{
public:
    template_learner_impl(bool iq, double sample_rate, learning_settings settings,
                          std::size_t samples, std::filesystem::path path, bool at_start,
                          std::size_t vlen)
        : gr::sync_block("template_learner", sample_port(iq, vlen), no_ports()),
          stream_block({ "template" }, vlen, vlen), d_sample_rate(sample_rate),
          d_settings(std::move(settings)), d_wanted(samples), d_path(std::move(path)),
          d_unframe(iq, vlen),
          d_timeline(sample_rate, d_settings.center_frequency, default_settle),
          d_requested(at_start)
    {
        require(samples >= least_samples, "the learner needs at least {} samples, not {}",
                least_samples, samples);
        fresh_learner(); // checks the settings now, not in work()
        if (!d_path.empty()) {
            signal_template::check_destination(d_path);
        }
        add_input("learn", [this](const pmt::pmt_t&) { learn(); });
    }

    void learn() override { d_requested = true; }

    std::optional<signal_template> learned() const override
    {
        const std::lock_guard lock(d_mutex);
        return d_learned;
    }

    //! A flowgraph that is stopped early still leaves a template, from what there was. One that
    //! is only locked will go on, so the template is not handed over yet. A whole template is
    //! never replaced by a partial one.
    bool stop() override
    {
        if (d_learner && d_taken > 0 && !d_has_handed_over) {
            attempt([this] { keep(d_learner->finish()); });
        }
        return true;
    }

private:
    void process(const stream_chunk& chunk, const std::vector<radio_mark>& marks,
                 gr_vector_void_star& /*output*/) override
    {
        constexpr std::size_t piece_size = 4096; // what one break in the stream costs
        d_timeline.forget_before(d_index - d_piece.size());
        for (const radio_mark& mark : marks) {
            d_timeline.mark(mark);
        }
        sample_view samples = d_unframe(chunk.items, chunk.count, hop());
        attempt([&] {
            if (d_requested.exchange(false)) {
                restart();
            }
            while (d_learner && samples.size > 0) {
                const std::size_t piece = std::min(piece_size, d_wanted - d_taken);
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
    }

    void finish() override
    {
        if (d_learner) {
            d_learner->push(d_piece.view());
            hand_over();
        }
    }

    learner fresh_learner()
    {
        learning_settings settings = d_settings;
        settings.center_frequency = d_timeline.frequency_at(d_index);
        if (d_unframe.length() > 1 && settings.how != method::spectral) {
            settings.frame = d_unframe.length();
            settings.hop = hop();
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
            hand_over();
        }
    }

    void hand_over()
    {
        const signal_template result = std::exchange(d_learner, std::nullopt)->finish();
        d_has_handed_over = true;
        attempt([&] { keep(result); }); // a full disk must not cost the detector its template
        publish("template", to_pdu(result));
    }

    void keep(const signal_template& result)
    {
        {
            const std::lock_guard lock(d_mutex);
            d_learned = result;
        }
        if (!d_path.empty()) {
            result.save(d_path);
        }
    }

    double d_sample_rate;
    learning_settings d_settings;
    std::size_t d_wanted;
    std::filesystem::path d_path;
    unframer d_unframe;
    radio_timeline d_timeline;
    std::atomic<bool> d_requested;
    std::optional<learner> d_learner;
    std::optional<double> d_frequency;
    sample_buffer d_piece;
    std::size_t d_taken = 0;
    bool d_has_handed_over = false;
    std::uint64_t d_index = 0;
    mutable std::mutex d_mutex;
    std::optional<signal_template> d_learned;
};

} // namespace

template_learner::sptr template_learner::make(bool iq, double sample_rate,
                                              const learning_settings& settings,
                                              std::size_t samples,
                                              const std::filesystem::path& path, bool at_start,
                                              std::size_t vlen)
{
    return gnuradio::make_block_sptr<template_learner_impl>(iq, sample_rate, settings, samples,
                                                            path, at_start, vlen);
}

} // namespace gr::kernelsense
