#include "blocks/radio_tags.h"

#include "blocks/pdu.h"

#include <map>

namespace gr::kernelsense {
namespace {

void note(radio_mark& mark, const pmt::pmt_t& key, const pmt::pmt_t& value)
{
    const double number = number_of(value);
    if (key == keys::rx_time() && pmt::is_tuple(value) && pmt::length(value) == 2) {
        const double seconds = number_of(pmt::tuple_ref(value, 0));
        const double fraction = number_of(pmt::tuple_ref(value, 1));
        if (seconds >= 0 && seconds < largest_count / 2 && std::isfinite(fraction)) {
            mark.time = { static_cast<std::uint64_t>(seconds), fraction };
        }
    } else if (key == keys::rx_rate() && std::isfinite(number)) {
        mark.rate = number;
    } else if (key == keys::rx_freq() && std::isfinite(number)) {
        mark.frequency = number;
    } else if (key == keys::rx_gap()) {
        mark.gap = true;
    }
}

bool is_raw_tag(const gr::tag_t& tag)
{
    return tag.key == keys::raw_tag() && pmt::is_tuple(tag.value) &&
           pmt::length(tag.value) == 3 && pmt::is_uint64(pmt::tuple_ref(tag.value, 0));
}

} // namespace

bool is_radio_tag(const gr::tag_t& tag)
{
    return tag.key == keys::rx_time() || tag.key == keys::rx_rate() ||
           tag.key == keys::rx_freq() || tag.key == keys::rx_gap();
}

pmt::pmt_t raw_tag_value(std::uint64_t sample, const pmt::pmt_t& key, const pmt::pmt_t& value)
{
    return pmt::make_tuple(pmt::from_uint64(sample), key, value);
}

std::vector<radio_mark> tag_reader::marks_in(const std::vector<gr::tag_t>& tags)
{
    constexpr double longest_hop = 1e9;
    for (const gr::tag_t& tag : tags) {
        if (tag.key == keys::frame_hop() && number_of(tag.value) >= 1 &&
            number_of(tag.value) <= longest_hop) {
            d_hop = static_cast<std::size_t>(number_of(tag.value));
            d_framed = true;
        }
    }
    std::map<std::uint64_t, radio_mark> by_index;
    for (const gr::tag_t& tag : tags) {
        if (!d_framed && is_radio_tag(tag)) {
            note(by_index[tag.offset * d_hop], tag.key, tag.value);
        } else if (is_raw_tag(tag)) {
            const std::uint64_t sample = pmt::to_uint64(pmt::tuple_ref(tag.value, 0));
            const pmt::pmt_t key = pmt::tuple_ref(tag.value, 1);
            if (key ==
                keys::frame_hop()) { // after a restart: the sample that starts this frame
                d_framer_lead = sample - std::min<std::uint64_t>(sample, tag.offset * d_hop);
            } else {
                note(by_index[sample - std::min(sample, d_framer_lead)], key,
                     pmt::tuple_ref(tag.value, 2));
            }
        }
    }
    std::vector<radio_mark> marks;
    for (auto& [index, mark] : by_index) {
        mark.index = index;
        marks.push_back(mark);
    }
    return marks;
}

std::vector<gr::tag_t> tags_of(const radio_mark& mark)
{
    std::vector<gr::tag_t> tags;
    const auto add = [&](const pmt::pmt_t& key, const pmt::pmt_t& value) {
        gr::tag_t& tag = tags.emplace_back();
        tag.offset = mark.index;
        tag.key = key;
        tag.value = value;
    };
    if (mark.time) {
        add(keys::rx_time(), pmt::make_tuple(pmt::from_uint64(mark.time->seconds),
                                             pmt::from_double(mark.time->fraction)));
    }
    if (mark.rate) {
        add(keys::rx_rate(), pmt::from_double(*mark.rate));
    }
    if (mark.frequency) {
        add(keys::rx_freq(), pmt::from_double(*mark.frequency));
    }
    if (mark.gap) {
        add(keys::rx_gap(), pmt::PMT_T);
    }
    return tags;
}

} // namespace gr::kernelsense
