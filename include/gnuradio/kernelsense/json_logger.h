#pragma once

#include <gnuradio/block.h>

#include <filesystem>

namespace gr::kernelsense {

//! Appends each message on "in" to a file, as one whole line of JSON. It refuses a file
//! that holds anything else, and reports a failed write on "status".
class json_logger : virtual public gr::block
{
public:
    using sptr = std::shared_ptr<json_logger>;
    static constexpr int default_producers = 1;

    //! "-" is standard output. It runs until all of our blocks that feed it have ended, and at
    //! least `producers` in all, for those of other modules.
    static sptr make(const std::filesystem::path& path, int producers = default_producers);
};

} // namespace gr::kernelsense
