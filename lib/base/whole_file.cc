#include "base/whole_file.h"

#include <fmt/format.h>
#include <unistd.h>

#include <atomic>

namespace gr::kernelsense {

void fail_on_file(const char* action, const std::filesystem::path& path)
{
    throw std::filesystem::filesystem_error(action, path,
                                            std::error_code(errno, std::generic_category()));
}

void write_whole_file(const std::filesystem::path& path, const std::string& bytes)
{
    static std::atomic<unsigned> serial;
    const std::string draft = fmt::format("{}.{}-{}.part", path.string(), getpid(), serial++);
    std::FILE* file = std::fopen(draft.c_str(), "wbx");
    if (file == nullptr) {
        fail_on_file("cannot write", path);
    }
    const bool written = std::fwrite(bytes.data(), 1, bytes.size(), file) == bytes.size() &&
                         std::fflush(file) == 0 && fsync(fileno(file)) == 0;
    if (std::fclose(file) != 0 || !written || std::rename(draft.c_str(), path.c_str()) != 0) {
        const int cause = errno;
        unlink(draft.c_str());
        errno = cause;
        fail_on_file("cannot write", path);
    }
}

} // namespace gr::kernelsense
