// The built-in templates, as a table.
#include "evidence/known/known_feature.h"
#include "evidence/known/sync_signals.h"
#include "evidence/lags/lag_feature.h"
#include "evidence/modulation/modulation_feature.h"
#include "evidence/spectrum/spectrum_feature.h"

#include <gnuradio/kernelsense/signal_template.h>

#include <numeric>

namespace gr::kernelsense {
namespace {

//! OFDM symbols of one size, with each of their guards. All is in samples.
struct ofdm_modes {
    index_t size;
    std::vector<double> usual; //!< guards that are on the air in many places
    std::vector<double> rare;
    double slip = 0; //!< between frames
};

enum class traffic {
    broadcast, //!< without a pause
    slots,     //!< some of which may be empty
    packets,   //!< each with a symbol clock of its own
};

struct standard {
    std::string name;
    double rate;
    double width;     //!< Hz between its half-power edges, or at most if it has many widths
    double roll_off;  //!< Hz from the foot of an edge to its top, or NaN if there are many
    std::string sync; //!< for sync_signals_of(), if any is known
    std::vector<ofdm_modes> modes;
    double window; //!< s, for five of its longest symbols or a period of its sync
    traffic sends = traffic::broadcast;
    bool shares_prefix = false; //!< with other standards, so that it confirms nothing
    double pilot = 0;           //!< the share of the power in a carrier at its lower edge
};

constexpr double many_widths = NAN;
constexpr double lte_rate = 2048 * cellular_subcarrier;
constexpr double lte_guard =
    lte_rate / 14e3 - 2048; // the mean: one in seven is a little longer

//! EN 300 744 (DVB-T), table 5, and EN 302 755 (DVB-T2), table 67. A P1 symbol starts T2's
//! frames.
standard dvbt(int megahertz)
{
    const std::string name = fmt::format("dvbt-{}", megahertz);
    const double rate = megahertz * 8e6 / 7;
    return { name,
             rate,
             rate * 6817 / 8192,
             0,
             name,
             { { 8192, { 1024, 2048, 256 }, { 64, 512, 608, 1216 } },
               { 2048, { 256, 512 }, { 64, 128 } },
               { 32768, { 256 }, { 1024, 2048, 2432, 4096, 4864 }, 2048 },
               { 16384, { 2432 }, { 128, 512, 1024, 1216, 2048, 4096 } },
               { 4096, {}, { 128, 256, 512, 1024 } },
               { 1024, {}, { 64, 128, 256 } } },
             0.16 / megahertz };
}

//! 3GPP TS 36.211, table 6.12-1, with the widths of TS 36.101, table 5.6-1.
standard lte(const std::string& name, int resource_blocks, double roll_off = 0)
{
    return { name,     lte_rate,       (12 * resource_blocks + 1) * cellular_subcarrier,
             roll_off, "lte",          { { 2048, { lte_guard }, { 512 } } },
             0,        traffic::slots, true }; // with its uplink, NB-IoT and some of 5G
}

const std::vector<standard>& standards()
{
    static const std::vector<standard> table{
        // ATSC A/53 part 2
        { "atsc",
          atsc_rate,
          atsc_rate / 2,
          620e3,
          "atsc",
          {},
          0,
          traffic::broadcast,
          false,
          atsc_pilot_share },
        // ATSC A/322, table 8.6
        { "atsc3",
          6.912e6,
          5.833e6,
          many_widths,
          "",
          { { 8192, { 1024, 1536 }, { 192, 384, 512, 768, 2048 } },
            { 16384, { 1024, 1536 }, { 192, 384, 512, 768, 2048, 2432, 3072, 3648, 4096 } },
            { 32768,
              { 1024, 1536 },
              { 192, 384, 512, 768, 2048, 2432, 3072, 3648, 4096, 4864 } } },
          26e-3 },
        dvbt(6),
        dvbt(7),
        dvbt(8),
        // ARIB STD-B31, table 3-2
        { "isdbt",
          512e6 / 63,
          5.573e6,
          0,
          "",
          { { 8192, { 1024, 512 }, { 256, 2048 } },
            { 4096, {}, { 128, 256, 512, 1024 } },
            { 2048, {}, { 64, 128, 256, 512 } } },
          10e-3 },
        // EN 300 401, table 22, and the three modes that its first editions had
        { "dab",
          2.048e6,
          1.537e6,
          0,
          "",
          { { 2048, { 504 }, {} },
            { 1024, {}, { 252 } },
            { 512, {}, { 126 } },
            { 256, {}, { 63 } } },
          10e-3 },
        lte("lte", 100, many_widths),
        lte("lte-1.4", 6),
        lte("lte-3", 15),
        lte("lte-5", 25),
        lte("lte-10", 50),
        lte("lte-15", 75),
        lte("lte-20", 100),
        // 3GPP TS 38.211, 5.3.1, at spacings of 30 and 60 kHz. At 15 kHz its prefix is LTE's.
        { "nr",
          4 * lte_rate,
          98.3e6,
          many_widths,
          "nr",
          { { 4096, { 2 * lte_guard }, {} }, { 2048, {}, { lte_guard } } },
          20e-3,
          traffic::slots },
        // IEEE 802.11, the OFDM of clauses 17, 19, 21 and 27
        { "wifi",
          20e6,
          17.8e6,
          many_widths,
          "",
          { { 64, { 16 }, { 8 } }, { 256, {}, { 16, 32, 64 } } },
          0,
          traffic::packets },
    };
    return table;
}

std::string name_of_mode(const standard& s, index_t size, double guard)
{
    constexpr index_t thousand = 1024;
    if (size < thousand || s.sends != traffic::broadcast) {
        return fmt::format("{:.4g} kHz spacing, guard {:.2g} us", s.rate / size / 1e3,
                           1e6 * guard / s.rate);
    }
    const index_t common = std::gcd(size, std::lround(guard));
    return fmt::format("{}k, guard {}/{}", size / thousand, guard / common, size / common);
}

//! A longer guard gives so much evidence that a part of a window is enough.
constexpr double faint_guard = 1.0 / 64;

//! A usual mode's share of the false alarms is larger the harder it is to find.
double prior_of(double guard)
{
    constexpr double ample_guard = 1.0 / 8;
    constexpr double ratio = 4;
    return guard < faint_guard ? ratio : (guard > ample_guard ? 1 / ratio : 1);
}

lag_patterns prefixes_of(const standard& s)
{
    constexpr double rare_prior = 0.05;
    constexpr double usual_packet = 120e-6; // s
    lag_patterns sought{ { 0, s.width, s.rate },
                         {},
                         usual_clock_error,
                         s.sends == traffic::packets ? usual_packet : 0,
                         s.window,
                         !s.shares_prefix,
                         s.sends == traffic::broadcast };
    for (const ofdm_modes& m : s.modes) {
        for (const std::vector<double>* guards : { &m.usual, &m.rare }) {
            for (const double guard : *guards) {
                const bool is_first = sought.patterns.empty();
                sought.patterns.push_back(
                    { name_of_mode(s, m.size, guard), m.size, m.size + guard, guard, 1,
                      guards == &m.rare ? rare_prior
                                        : (is_first ? 1 : prior_of(guard / m.size)),
                      guard / m.size < faint_guard ? m.slip : 0 });
            }
        }
    }
    if (s.pilot > 0) { // for when an echo has cancelled the pilot
        const known_waveform sync = sync_signals_of(s.sync).waveforms[0];
        sought.patterns.push_back(
            { sync.name, sync.period, 1.0 * sync.period, 1.0 * sync.samples.size() });
    }
    return sought;
}

signature spectrum_from(double rate, const std::function<double(double)>& density,
                        double in_lines)
{
    constexpr index_t bins = 8192;
    const doubles powers = doubles::LinSpaced(bins, 0.5, bins - 0.5).unaryExpr([&](double bin) {
        return density((bin / bins - 0.5) * rate);
    });
    signature shape;
    shape.first_frequency = -rate / 2;
    shape.bin_width = rate / bins;
    shape.spectrum = vector_of((powers * ((1 - in_lines) / powers.sum())).cast<float>());
    return shape;
}

signature outline_of(const standard& s)
{
    const double edge = std::fmax(s.roll_off, s.rate / 8192);
    signature shape = spectrum_from(
        s.rate,
        [&](double f) {
            return 1 - std::sin(pi * std::clamp((std::abs(f) - s.width / 2) / edge, -0.5, 0.5));
        },
        s.pilot);
    shape.form = signature::outline::flat_top;
    if (s.pilot > 0) {
        shape.lines.push_back({ -s.width / 2, s.pilot });
    }
    return shape;
}

constexpr const char* microphone_name = "fm-mic";

signal_template microphone()
{
    constexpr double deviation = 15e3; // Hz, r.m.s., of speech
    signal_template t{ { microphone_name, true, 1e6, {}, 0, {} }, {} };
    t.frequency_agile = true;
    t.features.push_back(std::make_shared<spectrum_feature>(spectrum_from(
        t.sample_rate, [](double f) { return std::exp(-std::pow(f / deviation, 2) / 2); }, 0)));
    t.features.push_back(modulation_feature::of_microphones());
    return t;
}

} // namespace

std::vector<std::string> standard_names()
{
    std::vector<std::string> names;
    for (const standard& s : standards()) {
        names.push_back(s.name);
    }
    names.emplace_back(microphone_name);
    return names;
}

signal_template standard_template(const std::string& name)
{
    if (name == microphone_name) {
        return microphone();
    }
    const auto s = std::find_if(standards().begin(), standards().end(),
                                [&](const standard& one) { return one.name == name; });
    require(s != standards().end(), "there is no built-in template '{}'", name);
    signal_template t{ { name, true, s->rate, {}, 0, {} }, {} };
    t.features.push_back(
        std::make_shared<spectrum_feature>(outline_of(*s), !std::isnan(s->roll_off)));
    if (!s->sync.empty()) {
        t.features.push_back(std::make_shared<known_feature>(s->sync, s->width));
    }
    t.features.push_back(std::make_shared<lag_feature>(prefixes_of(*s)));
    return t;
}

} // namespace gr::kernelsense
