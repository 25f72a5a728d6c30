#include "base/require.h"
#include "blocks/pdu.h"

namespace gr::kernelsense {
namespace {

std::string text_in(const pmt::pmt_t& value)
{
    return pmt::is_symbol(value) ? pmt::symbol_to_string(value) : "";
}

// A field that is missing, or of another type, reads as unknown.
void read(const pmt::pmt_t& value, double& out) { out = number_of(value); }
void read(const pmt::pmt_t& value, bool& out) { out = value == pmt::PMT_T; }
void read(const pmt::pmt_t& value, std::string& out) { out = text_in(value); }
void read(const pmt::pmt_t& value, reason& out) { out = reason_named(text_in(value)); }
void read(const pmt::pmt_t& value, std::uint64_t& out)
{
    out = static_cast<std::uint64_t>(std::fmin(std::fmax(number_of(value), 0), largest_count));
}

} // namespace

double number_of(const pmt::pmt_t& value)
{
    if (pmt::is_uint64(value)) {
        return static_cast<double>(pmt::to_uint64(value));
    }
    return pmt::is_real(value) || pmt::is_integer(value) ? pmt::to_double(value) : NAN;
}

#define KERNELSENSE_ADD(name, ...) fields.add(keys::name(), from.name);

pdu_builder& pdu_builder::add(const pmt::pmt_t& key, const std::vector<band_change>& bands)
{
    const pmt::pmt_t list = pmt::make_vector(bands.size(), pmt::PMT_NIL);
    for (std::size_t i = 0; i < bands.size(); ++i) {
        const band_change& from = bands[i];
        pdu_builder fields;
        KERNELSENSE_BAND_FIELDS(KERNELSENSE_ADD)
        pmt::vector_set(list, i, fields.dict());
    }
    return add(key, list);
}

pdu_builder fields_of(const decision& from)
{
    pdu_builder fields;
    fields.add(keys::state(), name_of(from.verdict));
    KERNELSENSE_DECISION_FIELDS(KERNELSENSE_ADD)
    return fields;
}

pmt::pmt_t to_pdu(const decision& d) { return fields_of(d).pdu(); }

pmt::pmt_t to_pdu(const change_event& from)
{
    pdu_builder fields;
    KERNELSENSE_CHANGE_FIELDS(KERNELSENSE_ADD, KERNELSENSE_ADD)
    return fields.pdu();
}

pmt::pmt_t to_pdu(const transmission& from)
{
    pdu_builder fields;
    KERNELSENSE_TRANSMISSION_FIELDS(KERNELSENSE_ADD, KERNELSENSE_ADD)
    return fields.pdu();
}

pmt::pmt_t to_pdu(const sensing_counters& from)
{
    pdu_builder fields;
    KERNELSENSE_COUNTER_FIELDS(KERNELSENSE_ADD)
    return fields.pdu();
}

decision decision_from(const pmt::pmt_t& pdu)
{
    require(pmt::is_pdu(pdu), "a decision is a PDU");
    const auto field = [&](const pmt::pmt_t& key) {
        return pmt::dict_ref(pmt::car(pdu), key, pmt::PMT_NIL);
    };
    decision d;
    for (const state s : { state::absent, state::present, state::other }) {
        d.verdict = text_in(field(keys::state())) == name_of(s) ? s : d.verdict;
    }
#define KERNELSENSE_READ(name, ...) read(field(keys::name()), d.name);
    KERNELSENSE_DECISION_FIELDS(KERNELSENSE_READ)
    return d;
}

pmt::pmt_t to_pdu(const signal_template& t)
{
    const std::string text = t.to_json();
    return pmt::cons(pdu_builder().add(keys::match(), t.name).dict(),
                     pmt::make_blob(text.data(), text.size()));
}

signal_template template_from(const pmt::pmt_t& message)
{
    if (pmt::is_symbol(message)) {
        return signal_template::load(pmt::symbol_to_string(message));
    }
    require(pmt::is_pdu(message) && pmt::is_u8vector(pmt::cdr(message)),
            "a template comes as a PDU of its file's bytes, or as a symbol with its path");
    const std::vector<std::uint8_t> bytes = pmt::u8vector_elements(pmt::cdr(message));
    return signal_template::from_json({ bytes.begin(), bytes.end() });
}

} // namespace gr::kernelsense
