#include "dsp/convert.h"

#include "base/dense.h"

#include <volk/volk.h>

namespace gr::kernelsense {
namespace {

template <class Signed, class Convert>
void from_integers(const void* stored, bool is_unsigned, std::size_t count, float* out,
                   Convert convert)
{
    constexpr Signed sign_bit = std::numeric_limits<Signed>::min();
    constexpr float full_scale = -static_cast<float>(sign_bit);
    constexpr std::size_t piece = 4096;
    std::array<Signed, piece> codes{};
    for (std::size_t first = 0; first < count; first += piece) {
        const std::size_t size = std::min(piece, count - first);
        std::memcpy(codes.data(), static_cast<const char*>(stored) + first * sizeof(Signed),
                    size * sizeof(Signed));
        if (is_unsigned) {
            for (Signed& code : codes) {
                code ^= sign_bit;
            }
        }
        convert(out + first, codes.data(), full_scale, size);
        if (is_unsigned) {
            Eigen::Map<floats>(out + first, size) += 0.5F / full_scale;
        }
    }
}

} // namespace

void to_float(const void* stored, char kind, std::size_t bytes, std::size_t count, float* out)
{
    const bool integer = kind == 'i' || kind == 'u';
    if (integer && bytes == 1) {
        from_integers<std::int8_t>(stored, kind == 'u', count, out, volk_8i_s32f_convert_32f);
    } else if (integer && bytes == 2) {
        from_integers<std::int16_t>(stored, kind == 'u', count, out, volk_16i_s32f_convert_32f);
    } else if (integer && bytes == 4) {
        from_integers<std::int32_t>(stored, kind == 'u', count, out, volk_32i_s32f_convert_32f);
    } else {
        require(kind == 'f' && bytes == 8, "samples cannot be stored as {}{}", kind, 8 * bytes);
        volk_64f_convert_32f(out, static_cast<const double*>(stored), count);
    }
}

} // namespace gr::kernelsense
