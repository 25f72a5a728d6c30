#pragma once

#include <filesystem>
#include <string>

namespace gr::kernelsense {

//! Replaces a file in one step, so that nobody ever sees half of it.
void write_whole_file(const std::filesystem::path& path, const std::string& bytes);

//! Throws a filesystem_error for the call that has just set errno.
[[noreturn]] void fail_on_file(const char* action, const std::filesystem::path& path);

} // namespace gr::kernelsense
