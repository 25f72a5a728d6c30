#include <gnuradio/kernelsense/keys.h>

namespace gr::kernelsense::keys {

#define KERNELSENSE_ACCESSOR(name, type, meaning)                                              \
    const pmt::pmt_t& name()                                                                   \
    {                                                                                          \
        static const pmt::pmt_t key = pmt::intern(#name);                                      \
        return key;                                                                            \
    }
KERNELSENSE_KEYS(KERNELSENSE_ACCESSOR)

const std::vector<entry>& all()
{
#define KERNELSENSE_ENTRY(name, type, meaning) { #name, type, meaning },
    static const std::vector<entry> entries{ KERNELSENSE_KEYS(KERNELSENSE_ENTRY) };
    return entries;
}

} // namespace gr::kernelsense::keys
