#include "base/require.h"
#include "blocks/pdu.h"

namespace gr::kernelsense {

double number_of(const pmt::pmt_t& value)
{
    if (pmt::is_uint64(value)) {
        return static_cast<double>(pmt::to_uint64(value));
    }
    return pmt::is_real(value) || pmt::is_integer(value) ? pmt::to_double(value) : NAN;
}

pmt::pmt_t to_pdu(const decision& d) { return fields_of(d).pdu(); }

pdu_builder fields_of(const decision& d)
{
    return pdu_builder()
        .add(keys::state(), name_of(d.verdict))
        .add(keys::reason(), d.reason)
        .add(keys::start(), d.start)
        .add(keys::length(), d.length)
        .add(keys::time(), d.time)
        .add(keys::duration(), d.duration)
        .add(keys::frequency(), d.frequency)
        .add(keys::p_value(), d.p_value)
        .add(keys::statistic(), d.statistic)
        .add(keys::threshold(), d.threshold)
        .add(keys::snr_db(), d.snr_db)
        .add(keys::offset(), d.offset)
        .add(keys::level_db(), d.level_db)
        .add(keys::pilot_only(), d.pilot_only)
        .add(keys::match(), d.match);
}

decision decision_from(const pmt::pmt_t& pdu)
{
    require(pmt::is_pdu(pdu), "a decision is a PDU");
    const auto field = [&](const pmt::pmt_t& key) {
        return pmt::dict_ref(pmt::car(pdu), key, pmt::PMT_NIL);
    };
    const auto text = [&](const pmt::pmt_t& key) {
        return pmt::is_symbol(field(key)) ? pmt::symbol_to_string(field(key)) : "";
    };
    const auto count = [&](const pmt::pmt_t& key) {
        return static_cast<std::uint64_t>(std::fmin(std::fmax(number_of(field(key)), 0), 1e19));
    };
    decision d;
    for (const state s : { state::absent, state::present, state::other }) {
        d.verdict = text(keys::state()) == name_of(s) ? s : d.verdict;
    }
    d.reason = text(keys::reason());
    d.match = text(keys::match());
    d.start = count(keys::start());
    d.length = count(keys::length());
    for (const auto& [key, value] : { std::pair(keys::time(), &d.time),
                                      { keys::duration(), &d.duration },
                                      { keys::frequency(), &d.frequency },
                                      { keys::p_value(), &d.p_value },
                                      { keys::statistic(), &d.statistic },
                                      { keys::threshold(), &d.threshold },
                                      { keys::snr_db(), &d.snr_db },
                                      { keys::offset(), &d.offset },
                                      { keys::level_db(), &d.level_db } }) {
        *value = number_of(field(key));
    }
    d.pilot_only = field(keys::pilot_only()) == pmt::PMT_T;
    return d;
}

pmt::pmt_t to_pdu(const change_event& event)
{
    const pmt::pmt_t bands = pmt::make_vector(event.bands.size(), pmt::PMT_NIL);
    for (std::size_t i = 0; i < event.bands.size(); ++i) {
        const band_change& band = event.bands[i];
        pmt::vector_set(bands, i,
                        pdu_builder()
                            .add(keys::low(), band.low)
                            .add(keys::high(), band.high)
                            .add(keys::change_db(), band.change_db)
                            .dict());
    }
    return pdu_builder()
        .add(keys::index(), event.index)
        .add(keys::detected_at(), event.detected_at)
        .add(keys::length(), event.length)
        .add(keys::time(), event.time)
        .add(keys::frequency(), event.frequency)
        .add(keys::statistic(), event.statistic)
        .add(keys::threshold(), event.threshold)
        .add(keys::bands(), bands)
        .pdu();
}

pmt::pmt_t to_pdu(const sensing_counters& counters)
{
    return pdu_builder()
        .add(keys::judged(), counters.judged)
        .add(keys::lost(), counters.lost)
        .add(keys::samples_lost(), counters.samples_lost)
        .pdu();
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
