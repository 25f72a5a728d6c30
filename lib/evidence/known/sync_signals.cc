#include "evidence/known/sync_signals.h"

#include <array>

namespace gr::kernelsense {
namespace {

//! ATSC A/53 part 2, 6.5.1: each segment of 832 symbols starts with +5, -5, -5, +5.
known_waveforms atsc_segment_sync()
{
    constexpr index_t segment = 832;
    complexes sync(4);
    // The sideband that is sent lies above the pilot, so each symbol turns by a quarter.
    sync << 1, std::complex(0.0F, 1.0F), 1, std::complex(0.0F, 1.0F);
    known_waveforms known{ { 0, atsc_rate / 2, atsc_rate },
                           { { "segment sync", sync, segment, 4 * 25 / atsc_symbol_power } } };
    known.pilot = -atsc_rate / 4;
    return known;
}

//! EN 300 744, 4.5: the scattered and continual pilots, which repeat every four symbols.
known_waveforms dvbt_pilots(double megahertz)
{
    constexpr std::array continual{ 0,    48,   54,   87,   141,  156,  192,  201,  255,
                                    279,  282,  333,  432,  450,  483,  525,  531,  618,
                                    636,  714,  759,  765,  780,  804,  873,  888,  918,
                                    939,  942,  969,  984,  1050, 1101, 1107, 1110, 1137,
                                    1140, 1146, 1206, 1269, 1323, 1377, 1491, 1683 };
    constexpr index_t spacings_in_2k = 1704; // after which that list repeats
    constexpr index_t symbols = 4;
    constexpr double share = 0.17;       // of the signal's power
    constexpr index_t size_of_2k = 3072; // half as many again, for the search's steps in time
    const double rate = megahertz * 8e6 / 7 * size_of_2k / 2048;
    known_waveforms known{ { 0, rate * (spacings_in_2k + 1) / size_of_2k, rate }, {} };
    known.is_required = false; // DVB-T2 has others
    for (const index_t times : { 4, 1 }) {
        const index_t size = times * size_of_2k;
        const index_t carriers = times * spacings_in_2k + 1;
        const floats signs = shift_register(std::vector(11, 1), { 0, 2 }, carriers);
        std::vector<complexes> useful;
        for (index_t symbol = 0; symbol < symbols; ++symbol) {
            const complexes pilots = complexes::NullaryExpr(carriers, [&](index_t k) {
                const bool is_pilot =
                    k % 12 == 3 * symbol ||
                    std::binary_search(continual.begin(), continual.end(), k % spacings_in_2k);
                return std::complex(is_pilot ? signs[k] : 0, 0.0F);
            });
            useful.push_back(ofdm_symbol(pilots, -carriers / 2, size));
        }
        for (const index_t fraction : { 8, 4, 16, 32 }) {
            const index_t each = size + size / fraction;
            complexes samples(symbols * each);
            for (index_t symbol = 0; symbol < symbols; ++symbol) {
                samples.segment(symbol * each, each) << useful[symbol].tail(size / fraction),
                    useful[symbol];
            }
            known.waveforms.push_back({ fmt::format("{}k, guard 1/{}", 2 * times, fraction),
                                        samples, samples.size(), share * samples.size() });
        }
    }
    return known;
}

//! 3GPP TS 38.211, 7.4.2.2, at a spacing of 15 kHz. Most cells send it every 20 ms.
known_waveforms nr_primary_sync()
{
    constexpr index_t length = 127;
    constexpr index_t size = 192;
    constexpr double rate = size * cellular_subcarrier;
    constexpr double period = 20e-3;
    const floats sequence = shift_register({ 0, 1, 1, 0, 1, 1, 1 }, { 0, 4 }, length);
    known_waveforms known{ { 0, length * cellular_subcarrier, rate }, {} };
    known.window = period;
    known.is_required = false; // it need not be in the middle of the carrier
    for (index_t sector = 0; sector < 3; ++sector) {
        const complexes own =
            rotated(sequence, wrap(-43 * sector, length)).cast<std::complex<float>>();
        known.waveforms.push_back({ "15 kHz spacing", ofdm_symbol(own, -length / 2 - 1, size),
                                    std::lround(period * rate), size });
    }
    return known;
}

} // namespace

floats shift_register(std::vector<int> start, const std::vector<int>& taps, index_t count)
{
    std::vector<int>& bits = start;
    for (std::size_t i = 0; static_cast<index_t>(bits.size()) < count; ++i) {
        int sum = 0;
        for (const int tap : taps) {
            sum ^= bits[i + tap];
        }
        bits.push_back(sum);
    }
    return 1 - 2 * array_of(bits).cast<float>();
}

complexes ofdm_symbol(const complexes& subcarriers, index_t first, index_t size)
{
    fourier backward(size, fourier::direction::iq_backward);
    for (index_t k = 0; k < subcarriers.size(); ++k) {
        backward.bins()[wrap(first + k, size)] = subcarriers[k];
    }
    backward.execute();
    return backward.iq_samples();
}

known_waveforms sync_signals_of(const std::string& standard)
{
    for (const int megahertz : { 6, 7, 8 }) {
        if (standard == fmt::format("dvbt-{}", megahertz)) {
            return dvbt_pilots(megahertz);
        }
    }
    require(standard == "atsc" || standard == "lte" || standard == "nr",
            "the template names a standard that this release does not have");
    return standard == "atsc" ? atsc_segment_sync()
                              : (standard == "lte" ? lte_sync_signals() : nr_primary_sync());
}

} // namespace gr::kernelsense
