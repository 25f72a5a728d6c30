#include "change/regime.h"
#include "stats/test_common.h"

#include <gnuradio/kernelsense/change_detection.h>

namespace gr::kernelsense {
namespace {

void require_run_length(double run_length)
{
    require(run_length >= 10 && run_length <= 1e18,
            "run_length must be from 10 to 1e18 vectors, not {}", run_length);
}

} // namespace

//! Decides when to learn. After an alarm the old regime watches on trial, until enough vectors
//! have come to tell whether it still fits them or a new one is needed.
class sliding_detector::engine
{
public:
    engine(std::size_t dimensions, const change_settings& settings)
        : d_settings(settings), d_dimensions(dimensions)
    {
        require_two_sample(settings.statistic);
        require(dimensions >= 1 && dimensions <= 65536,
                "vectors must have from 1 to 65536 dimensions, not {}", dimensions);
        require(
            settings.window >= 2 && settings.window <= 1024,
            "window must be from 2 to 1024 vectors, not {}: average them to see slower changes",
            settings.window);
        require_run_length(settings.run_length);
        d_view = view_length(settings);
        d_vectors.resize(2 * d_view + 256, dimensions);
        d_indices.resize(d_vectors.rows());
    }

    //! With no `events`, the vectors are a reference.
    template <class T>
    void push(rows_view<T> vectors, std::vector<change_event>* events)
    {
        require(vectors.cols == d_dimensions,
                "the detector takes vectors of {} dimensions, not {}", d_dimensions,
                vectors.cols);
        for (std::size_t next = 0; next < vectors.rows;) {
            make_room();
            const index_t first = d_held;
            for (; next < vectors.rows && d_held < d_vectors.rows(); ++next) {
                d_vectors.row(d_held) = matrix_of(vectors).row(next).template cast<double>();
                const bool usable = d_vectors.row(d_held).squaredNorm() < 1e200;
                d_indices[d_held] = d_next_index;
                d_held += usable ? 1 : 0;
                d_next_index += events != nullptr ? 1 : 0;
                lost += events != nullptr && !usable ? 1 : 0;
            }
            for (index_t row = first; row < d_held;) {
                row += advance(row, events);
            }
        }
    }

    void skip(std::size_t count)
    {
        d_next_index += count;
        lost += count;
    }

    void restart()
    {
        current.reset();
        d_age = 0;
        d_stage = stage::on_trial;
    }

    void set_run_length(double run_length)
    {
        require_run_length(run_length);
        d_settings.run_length = run_length;
        if (current) {
            current->set_run_length(run_length);
        }
    }

    std::uint64_t seen() const { return d_next_index; }

    std::optional<regime> current;
    std::uint64_t lost = 0;
    std::uint64_t watched = 0;

private:
    enum class stage { on_trial, young, settled };

    void make_room()
    {
        if (d_held < d_vectors.rows()) {
            return;
        }
        const index_t kept = std::max<index_t>(d_view, learning_vectors);
        d_vectors.topRows(kept) = d_vectors.bottomRows(kept);
        std::copy(d_indices.end() - kept, d_indices.end(), d_indices.begin());
        d_held = kept;
    }

    //! The age at which the regime is next reviewed.
    std::uint64_t next_review() const
    {
        return d_age < learning_vectors ? learning_vectors : (d_age / d_view + 1) * d_view;
    }

    //! Watches from `row` up to an alarm, a review or the end. Returns how many rows that was.
    index_t advance(index_t row, std::vector<change_event>* events)
    {
        const std::uint64_t review_at = next_review();
        auto count =
            static_cast<index_t>(std::min<std::uint64_t>(d_held - row, review_at - d_age));
        const auto alarm = current
                               ? current->watch(view_of(d_vectors).slice(row, count),
                                                events != nullptr, d_stage == stage::on_trial)
                               : std::nullopt;
        if (current && events != nullptr) {
            watched += alarm ? alarm->row + 1 : count;
        }
        if (alarm && events != nullptr) {
            change_event& event = events->emplace_back();
            event.index = d_indices[row + alarm->row + 1 - alarm->changed];
            event.detected_at = d_indices[row + alarm->row];
            event.length = alarm->window;
            event.statistic = alarm->statistic;
            event.threshold = alarm->threshold;
            // The reference starts here and not at the estimated place, which may be too early.
            current->clear_view();
            d_age = 0;
            d_stage = stage::on_trial;
            return alarm->row + 1;
        }
        d_age += count;
        if (d_age == review_at) {
            const auto recent = static_cast<index_t>(
                std::min<std::uint64_t>(d_age, std::max<index_t>(d_view, learning_vectors)));
            review(view_of(d_vectors).slice(row + count - recent, recent));
        }
        return count;
    }

    void review(rows_view<double> recent)
    {
        if (d_stage == stage::on_trial && current && current->fits(recent)) {
            current->absorb_alarm();
            d_stage = stage::settled;
        } else if (d_stage != stage::settled || current->has_drifted() ||
                   (d_age / d_view <= 8 && current->learned_across_a_change(recent))) {
            // A first fit starts the watch early. A second, on a full view, is better.
            const bool worth_refitting = d_stage == stage::on_trial &&
                                         d_view >= 2 * static_cast<index_t>(learning_vectors);
            current.emplace(d_settings, recent);
            d_stage = worth_refitting ? stage::young : stage::settled;
        }
    }

    change_settings d_settings;
    std::size_t d_dimensions;
    index_t d_view = 0;
    matrix<double> d_vectors; //!< the usable ones, newest last
    std::vector<std::uint64_t> d_indices;
    index_t d_held = 0;
    std::uint64_t d_next_index = 0;
    std::uint64_t d_age = 0; //!< vectors since the last alarm
    stage d_stage = stage::on_trial;
};

sliding_detector::sliding_detector(std::size_t dimensions, const change_settings& settings)
    : d_engine(std::make_unique<engine>(dimensions, settings))
{
}
sliding_detector::sliding_detector(sliding_detector&&) noexcept = default;
sliding_detector& sliding_detector::operator=(sliding_detector&&) noexcept = default;
sliding_detector::~sliding_detector() = default;

void sliding_detector::calibrate(rows_view<double> reference)
{
    require_vectors(reference, "reference", learning_vectors);
    d_engine->push(reference, nullptr);
}

void sliding_detector::push(rows_view<float> vectors, std::vector<change_event>& events)
{
    d_engine->push(vectors, &events);
}
void sliding_detector::push(rows_view<double> vectors, std::vector<change_event>& events)
{
    d_engine->push(vectors, &events);
}
void sliding_detector::skip(std::size_t count) { d_engine->skip(count); }
void sliding_detector::restart() { d_engine->restart(); }
void sliding_detector::set_run_length(double run_length)
{
    d_engine->set_run_length(run_length);
}
std::uint64_t sliding_detector::judged() const { return d_engine->seen() - d_engine->lost; }
std::uint64_t sliding_detector::lost() const { return d_engine->lost; }
std::uint64_t sliding_detector::watched() const { return d_engine->watched; }

double sliding_detector::distance(std::size_t window) const
{
    const auto& current = d_engine->current;
    return current && window >= 1 && static_cast<index_t>(window) <= current->sums().longest()
               ? current->sums().distance(window)
               : NAN;
}

} // namespace gr::kernelsense
