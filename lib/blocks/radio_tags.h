#pragma once

#include <gnuradio/block.h>
#include <gnuradio/kernelsense/radio_timeline.h>

#include <vector>

namespace gr::kernelsense {

bool is_radio_tag(const gr::tag_t& tag);

//! The raw_tag that carries a radio's tag, with its exact place, past a decimator.
pmt::pmt_t raw_tag_value(std::uint64_t sample, const pmt::pmt_t& key, const pmt::pmt_t& value);

//! Reads the tags of a raw stream, or of frames that were cut from one.
class tag_reader
{
public:
    //! Until a frame_hop tag says otherwise, items are `hop` samples apart.
    explicit tag_reader(std::size_t hop = 1) : d_hop(hop) {}

    //! A mark for each sample that has a radio's tags. Malformed ones are skipped.
    std::vector<radio_mark> marks_in(const std::vector<gr::tag_t>& tags);
    std::size_t hop() const { return d_hop; }

private:
    std::size_t d_hop;
    bool d_framed = false;
    std::uint64_t d_framer_lead = 0; //!< samples that the framer saw before this block joined
};

//! The tags that the UHD source would send for a mark.
std::vector<gr::tag_t> tags_of(const radio_mark& mark);

} // namespace gr::kernelsense
