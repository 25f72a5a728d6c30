#pragma once

#include <gnuradio/kernelsense/features.h>

#include <filesystem>

namespace gr::kernelsense {

//! What a transmitter looks like, as a list of features. docs/reference.md describes the file.
struct signal_template : template_header {
    std::vector<feature_ptr> features;

    //! The method that it was learned for.
    method how() const;
    //! Every template has the transmitter's PSD, whatever its method.
    const signature& shape() const;

    //! A plain sentence on each feature of its waveform.
    std::vector<std::string> description() const;

    //! The first feature of this type, or null.
    template <class Feature>
    const Feature* find() const
    {
        for (const feature_ptr& one : features) {
            if (const auto* found = dynamic_cast<const Feature*>(one.get())) {
                return found;
            }
        }
        return nullptr;
    }

    //! Throws std::invalid_argument, with the reason, if it cannot be used.
    void validate() const;
    std::string to_json() const;
    static signal_template from_json(const std::string& text);
    //! Throws unless save() could write there: it replaces no file but a template.
    static void check_destination(const std::filesystem::path& path);
    //! Replaces the file in one step, so that a reader never sees half of it.
    void save(const std::filesystem::path& path) const;
    static signal_template load(const std::filesystem::path& path);
};

//! The names of the built-in templates.
std::vector<std::string> standard_names();
//! Throws std::invalid_argument if there is none of that name.
signal_template standard_template(const std::string& name);

//! Learns from a stream of any length in bounded memory, by keeping its loudest stretches.
class learner
{
public:
    learner(double sample_rate, learning_settings settings);

    void push(sample_view samples);
    //! Throws std::invalid_argument if the samples are too few or hold no signal.
    signal_template finish() const;

private:
    struct stretch {
        sample_buffer samples;
        double power = 0;
    };

    void pick_band_of(sample_buffer& samples) const;

    double d_sample_rate;
    learning_settings d_settings;
    std::vector<stretch> d_stretches;
};

} // namespace gr::kernelsense
