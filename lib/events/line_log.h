#pragma once

#include "base/output_file.h"

namespace gr::kernelsense {

//! A file of JSON Lines, which is only ever appended to, in whole lines.
class line_log
{
public:
    //! "-" is standard output. A file that holds anything but JSON Lines is refused.
    explicit line_log(std::filesystem::path path);

    void append(const std::string& line);

private:
    std::filesystem::path d_path;
    descriptor d_file;
};

} // namespace gr::kernelsense
