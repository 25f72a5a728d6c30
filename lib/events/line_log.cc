#include "events/line_log.h"

#include "base/json.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <fstream>
#include <sstream>

namespace gr::kernelsense {
namespace {

bool is_log(const std::filesystem::path& path)
{
    constexpr std::size_t longest_line = 1 << 20; // bytes: far more than any message of ours
    const std::string head = head_of(path, longest_line);
    std::istringstream lines(head);
    // Crashes may have cut the first lines short.
    for (std::string line; std::getline(lines, line) && line.starts_with("{\"");) {
        const json entry = json::parse(line, nullptr, false);
        if (entry.is_object()) {
            // A template, SigMF metadata or a program's settings may be one line of JSON too.
            return !lines.eof() && !entry.contains("checksum") && !entry.contains("global");
        }
    }
    return lines.eof() && lines.fail() && head.size() < usual_head_size;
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
    // A pipe or a terminal holds nothing to lose.
    if (!exists(d_path) || is_regular_file(d_path)) {
        check_kind(d_path, { "a log of JSON Lines", is_log });
    }
    d_file.reset(open(d_path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, DEFFILEMODE));
    if (d_file.get() < 0) {
        fail_on_file("cannot open the log", d_path);
    }
    if (ends_within_a_line(d_path)) {
        append("");
    }
}

int line_log::file() const { return d_file.get() >= 0 ? d_file.get() : STDOUT_FILENO; }

bool line_log::has_room(std::chrono::milliseconds patience) const
{
    pollfd request{ file(), POLLOUT, 0 };
    return poll(&request, 1, static_cast<int>(patience.count())) > 0;
}

void line_log::append(const std::string& line) { append_lines(file(), line + "\n", d_path); }

} // namespace gr::kernelsense
