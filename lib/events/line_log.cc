#include "events/line_log.h"

#include "base/json.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <fstream>

namespace gr::kernelsense {
namespace {

bool is_log(const std::filesystem::path& path)
{
    const std::string head = head_of(path);
    const std::size_t line_end = head.find('\n');
    const json first = json::parse(head.substr(0, line_end), nullptr, false);
    if (line_end == std::string::npos) { // only a first line that a crash cut short
        return head[0] == '{' && first.is_discarded() && head.size() == file_size(path);
    }
    // A template, or SigMF metadata, may be one line of JSON too.
    return first.is_object() && !first.contains("checksum") && !first.contains("global");
}

bool ends_within_a_line(const std::filesystem::path& path)
{
    return is_regular_file(path) && !is_empty(path) &&
           std::ifstream(path, std::ios::binary).seekg(-1, std::ios::end).get() != '\n';
}

} // namespace

line_log::line_log(std::filesystem::path path) : d_path(std::move(path))
{
    if (d_path == "-") {
        d_path = "standard output";
        return;
    }
    if (!exists(d_path) ||
        is_regular_file(d_path)) { // a pipe or a terminal holds nothing to lose
        check_output(d_path, { "a log of JSON Lines", is_log });
    }
    d_file.reset(open(d_path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, DEFFILEMODE));
    if (d_file.get() < 0) {
        fail_on_file("cannot open the log", d_path);
    }
    if (ends_within_a_line(d_path)) {
        append("");
    }
}

void line_log::append(const std::string& line)
{
    append_lines(d_file.get() >= 0 ? d_file.get() : STDOUT_FILENO, line + "\n", d_path);
}

} // namespace gr::kernelsense
