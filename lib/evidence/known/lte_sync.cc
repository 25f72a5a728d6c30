// 3GPP TS 36.211, 6.11, for cells with the normal cyclic prefix.
#include "evidence/known/sync_signals.h"

#include <array>

namespace gr::kernelsense {
namespace {

constexpr index_t half = 31; // subcarriers on each side of the empty one at DC
constexpr index_t size = 96; // samples in a symbol: half as many again, for the search's steps
constexpr index_t sectors = 3;
constexpr index_t groups = 168;

complexes primary(index_t sector)
{
    constexpr std::array roots{ 25, 29, 34 };
    constexpr index_t length = 2 * half + 1;
    return complexes::NullaryExpr(length, [&](index_t n) {
        return std::polar(
            n == half ? 0.0F : 1.0F,
            static_cast<float>(-pi * (roots[sector] * n * (n + 1) % (2 * length)) / length));
    });
}

//! A row for each group in subframe 0, and then one for each in subframe 5.
Eigen::MatrixXf secondaries(index_t sector)
{
    const std::vector start{ 0, 0, 0, 0, 1 };
    const floats s = shift_register(start, { 0, 2 }, half);
    const floats c = shift_register(start, { 0, 3 }, half);
    const floats z = shift_register(start, { 0, 1, 2, 4 }, half);
    Eigen::MatrixXf rows = Eigen::MatrixXf::Zero(2 * groups, 2 * half + 1);
    for (index_t row = 0; row < rows.rows(); ++row) {
        const index_t group = row % groups;
        const index_t q_prime = group / 30;
        const index_t q = (group + q_prime * (q_prime + 1) / 2) / 30;
        const index_t m = group + q * (q + 1) / 2;
        std::array shifts{ m % half, (m % half + m / half + 1) % half };
        if (row >= groups) {
            std::swap(shifts[0], shifts[1]);
        }
        for (index_t i = 0; i < 2 * half; ++i) {
            const auto at = [&](const floats& x, index_t shift) {
                return x[(i / 2 + shift) % half];
            };
            rows(row, i < half ? i : i + 1) =
                i % 2 == 0 ? at(s, shifts[0]) * at(c, sector)
                           : at(s, shifts[1]) * at(c, sector + 3) * at(z, shifts[0] % 8);
        }
    }
    return rows;
}

//! The subcarriers of the symbol at `start`, with unit energy.
Eigen::VectorXcf subcarriers_at(const Eigen::Ref<const complexes>& x, index_t start,
                                double offset)
{
    static const Eigen::MatrixXcf transform =
        Eigen::MatrixXcf::NullaryExpr(2 * half + 1, size, [](index_t k, index_t n) {
            return std::polar(k == half ? 0.0F : 1.0F,
                              static_cast<float>(-2 * pi * (k - half) * n / size));
        });
    complexes symbol = x.segment(start, size);
    turn(symbol, -offset, -offset * start);
    return (transform * symbol.matrix()).normalized();
}

//! Matches the secondary signals, in the phase of the primary one that follows each.
sync_reading read_secondary(const Eigen::Ref<const complexes>& x, const sync_peak& peak)
{
    struct duplex {
        const char* name;
        index_t earlier; //!< samples: one symbol, or three across the start of a subframe
    };
    constexpr std::array duplexes{ duplex{ "FDD", 103 }, duplex{ "TDD", 309 } };
    constexpr double sure = 14; // the power at which a wrong identity is one in some thousands
    static const std::array tables{ secondaries(0), secondaries(1), secondaries(2) };
    const Eigen::VectorXcf own = primary(peak.waveform);
    sync_reading best{ 0, 2.0 * groups * duplexes.size(), {} };
    for (const auto& [name, earlier] : duplexes) {
        Eigen::MatrixXcf halves = Eigen::MatrixXcf::Zero(own.size(), 2); // of a frame
        double energy = 0;
        for (std::size_t k = 0; k < peak.starts.size(); ++k) {
            if (const index_t start = peak.starts[k];
                start >= earlier && start + size <= x.size()) {
                const std::complex<float> gain = own.dot(subcarriers_at(x, start, peak.offset));
                halves.col(k % 2) +=
                    std::conj(gain) * subcarriers_at(x, start - earlier, peak.offset);
                energy += std::norm(gain);
            }
        }
        const Eigen::MatrixXcf matches = tables[peak.waveform] * halves;
        for (index_t row = 0; row < 2 * groups && energy > 0; ++row) {
            const double power =
                std::norm(matches(row, 0) + matches((row + groups) % (2 * groups), 1)) / energy;
            if (power > best.power) {
                best.power = power;
                best.detail = power > sure
                                  ? fmt::format("PCI {}, {}",
                                                sectors * (row % groups) + peak.waveform, name)
                                  : "";
            }
        }
    }
    return best;
}

} // namespace

known_waveforms lte_sync_signals()
{
    constexpr double rate = size * cellular_subcarrier;
    constexpr double period = 5e-3;
    constexpr double repeats = 4; // in a default window
    known_waveforms known{ { 0, (2 * half + 1) * cellular_subcarrier, rate }, {} };
    known.usual_offset = 100e3; // 55 ppm at 1.8 GHz
    known.window = repeats * period;
    known.read_on = read_secondary;
    for (index_t sector = 0; sector < sectors; ++sector) {
        known.waveforms.push_back({ "", ofdm_symbol(primary(sector), -half, size),
                                    std::lround(period * rate), size });
    }
    return known;
}

} // namespace gr::kernelsense
