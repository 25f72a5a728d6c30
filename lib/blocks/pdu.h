#pragma once

#include <gnuradio/kernelsense/messages.h>

namespace gr::kernelsense {

//! Builds a PDU with no payload. Keys keep the order in which they are added.
class pdu_builder
{
public:
    pdu_builder& add(const pmt::pmt_t& key, const pmt::pmt_t& value)
    {
        d_items.push_back(pmt::cons(key, value));
        return *this;
    }
    pdu_builder& add(const pmt::pmt_t& key, double value)
    {
        return add(key, pmt::from_double(value));
    }
    pdu_builder& add(const pmt::pmt_t& key, std::uint64_t value)
    {
        return add(key, pmt::from_uint64(value));
    }
    pdu_builder& add(const pmt::pmt_t& key, bool value)
    {
        return add(key, pmt::from_bool(value));
    }
    pdu_builder& add(const pmt::pmt_t& key, const std::string& value)
    {
        return add(key, pmt::intern(value));
    }
    pdu_builder& add(const pmt::pmt_t& key, const reason& value)
    {
        return add(key, name_of(value));
    }
    pdu_builder& add(const pmt::pmt_t& key, std::optional<std::uint64_t> value)
    {
        return value ? add(key, *value) : add(key, double{ NAN });
    }
    pdu_builder& add(const pmt::pmt_t& key, const std::vector<band_change>& bands);

    pmt::pmt_t dict() const
    {
        pmt::pmt_t result = pmt::make_dict();
        for (auto item = d_items.rbegin(); item != d_items.rend(); ++item) {
            result = pmt::dcons(*item, result);
        }
        return result;
    }
    pmt::pmt_t pdu() const { return pmt::cons(dict(), pmt::make_u8vector(0, 0)); }

private:
    std::vector<pmt::pmt_t> d_items;
};

pdu_builder fields_of(const decision& d);

constexpr double largest_count = 1e19; //!< that fits a uint64

//! A number of any PMT type, or NaN.
double number_of(const pmt::pmt_t& value);

} // namespace gr::kernelsense
