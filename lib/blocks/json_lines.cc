#include "base/json.h"

#include <gnuradio/kernelsense/messages.h>

namespace gr::kernelsense {

namespace {

using nlohmann::ordered_json;

// NOLINTNEXTLINE(misc-no-recursion): messages nest
ordered_json to_json(const pmt::pmt_t& value)
{
    if (pmt::is_symbol(value)) {
        return pmt::symbol_to_string(value);
    }
    if (pmt::is_real(value)) {
        return pmt::to_double(value);
    }
    if (pmt::is_uint64(value)) {
        return pmt::to_uint64(value);
    }
    if (pmt::is_integer(value)) {
        return pmt::to_long(value);
    }
    if (pmt::is_bool(value)) {
        return pmt::to_bool(value);
    }
    if (pmt::is_pdu(value)) {
        return to_json(pmt::car(value));
    }
    if (pmt::is_dict(value)) {
        ordered_json object = ordered_json::object();
        for (pmt::pmt_t rest = value; pmt::is_pair(rest) && pmt::is_pair(pmt::car(rest));
             rest = pmt::cdr(rest)) {
            const pmt::pmt_t key = pmt::caar(rest);
            object[pmt::is_symbol(key) ? pmt::symbol_to_string(key) : pmt::write_string(key)] =
                to_json(pmt::cdar(rest));
        }
        return object;
    }
    if (pmt::is_vector(value) || pmt::is_tuple(value)) {
        ordered_json array = ordered_json::array();
        for (std::size_t i = 0; i < pmt::length(value); ++i) {
            array.push_back(to_json(pmt::is_vector(value) ? pmt::vector_ref(value, i)
                                                          : pmt::tuple_ref(value, i)));
        }
        return array;
    }
    return pmt::write_string(value);
}

} // namespace

std::string to_json_line(const pmt::pmt_t& message) { return text_of(to_json(message)); }

} // namespace gr::kernelsense
