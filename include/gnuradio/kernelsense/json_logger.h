#pragma once

#include <gnuradio/block.h>

namespace gr::kernelsense {

//! Appends each message on "in" to a file, as one whole line of JSON.
class json_logger : virtual public gr::block
{
public:
    using sptr = std::shared_ptr<json_logger>;
    //! "-" is standard output. It runs until all of our blocks that feed it have ended, and at
    //! least `producers` in all, for those of other modules.
    static sptr make(const std::string& path, int producers = 1);
};

} // namespace gr::kernelsense
