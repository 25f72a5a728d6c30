#pragma once

#include <gnuradio/kernelsense/change_detection.h>
#include <gnuradio/kernelsense/keys.h>
#include <gnuradio/kernelsense/sensing.h>

// Results as PDUs, and PDUs as JSON Lines.
namespace gr::kernelsense {

pmt::pmt_t to_pdu(const decision& d);
pmt::pmt_t to_pdu(const change_event& event);
pmt::pmt_t to_pdu(const transmission& found);
pmt::pmt_t to_pdu(const sensing_counters& counters);
//! The template's file, as the bytes of a PDU.
pmt::pmt_t to_pdu(const signal_template& t);
//! From such a PDU, or from a symbol that names a file.
signal_template template_from(const pmt::pmt_t& message);
decision decision_from(const pmt::pmt_t& pdu);

//! A PDU's metadata, or a dictionary, on one line with no newline.
std::string to_json_line(const pmt::pmt_t& message);

} // namespace gr::kernelsense
