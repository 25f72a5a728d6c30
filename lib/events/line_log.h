#pragma once

#include "base/output_file.h"

#include <chrono>

namespace gr::kernelsense {

//! A file of JSON Lines, which is only ever appended to, in whole lines.
class line_log
{
public:
    //! "-" is standard output. A file that holds anything but JSON Lines is refused.
    explicit line_log(std::filesystem::path path);

    //! False if it is a pipe or a terminal whose reader has not made room in this time.
    bool has_room(std::chrono::milliseconds patience) const;
    void append(const std::string& line);

private:
    int file() const;

    std::filesystem::path d_path;
    descriptor d_file;
};

} // namespace gr::kernelsense
