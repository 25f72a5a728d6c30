#include <gnuradio/kernelsense/keys.h>

namespace gr::kernelsense::keys {
namespace {

template <class T>
constexpr const char* pmt_type()
{
    if (std::is_same_v<T, double>) {
        return "double";
    }
    if (std::is_same_v<T, bool>) {
        return "bool";
    }
    if (std::is_same_v<T, std::uint64_t> || std::is_same_v<T, std::optional<std::uint64_t>>) {
        return "uint64";
    }
    return std::is_same_v<T, std::vector<band_change>> ? "vector" : "symbol";
}

} // namespace

#define KERNELSENSE_ACCESSOR(name, ...)                                                        \
    const pmt::pmt_t& name()                                                                   \
    {                                                                                          \
        static const pmt::pmt_t key = pmt::intern(#name);                                      \
        return key;                                                                            \
    }
KERNELSENSE_FIELD_KEYS(KERNELSENSE_ACCESSOR)
KERNELSENSE_OTHER_KEYS(KERNELSENSE_ACCESSOR)

const std::vector<entry>& all()
{
#define KERNELSENSE_FIELD(name, type, unknown, meaning) { #name, pmt_type<type>(), meaning },
#define KERNELSENSE_OTHER(name, type, meaning) { #name, type, meaning },
    static const std::vector<entry> entries{ KERNELSENSE_FIELD_KEYS(KERNELSENSE_FIELD)
                                                 KERNELSENSE_OTHER_KEYS(KERNELSENSE_OTHER) };
    return entries;
}

} // namespace gr::kernelsense::keys
