#include "base/output_file.h"

#include "base/require.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <fstream>
#include <random>
#include <utility>

namespace gr::kernelsense {

namespace fs = std::filesystem;

namespace {

fs::path target_of(const fs::path& path)
{
    std::error_code error;
    fs::path target = fs::absolute(path, error);
    if (!error) {
        target = fs::weakly_canonical(target, error);
    }
    if (error) {
        throw fs::filesystem_error("cannot write", path, error);
    }
    return target;
}

//! Returns how much was written. If that is not all, errno says why.
std::size_t write_all(int file, std::string_view bytes)
{
    std::size_t done = 0;
    while (done < bytes.size()) {
        const ssize_t count = ::write(file, bytes.data() + done, bytes.size() - done);
        if (count < 0 && errno != EINTR) {
            break;
        }
        done += std::max<ssize_t>(0, count);
    }
    return done;
}

} // namespace

void fail_on_file(const char* action, const fs::path& path)
{
    throw fs::filesystem_error(action, path, std::error_code(errno, std::generic_category()));
}

std::string head_of(const fs::path& path, std::size_t size)
{
    std::string head(size, '\0');
    head.resize(std::ifstream(path, std::ios::binary).read(head.data(), size).gcount());
    return head;
}

void check_kind(const fs::path& path, const file_kind& kind)
{
    require(!path.empty(), "the name of {} to write is empty", kind.name);
    const fs::path target = target_of(path);
    if (fs::is_directory(target)) {
        throw fs::filesystem_error("cannot write", path,
                                   std::make_error_code(std::errc::is_a_directory));
    }
    if (fs::exists(target)) {
        require(fs::is_regular_file(target), "cannot write {}: it is a device or a pipe",
                path.string());
        require(kind.recognises != nullptr,
                "{} exists, and is never overwritten: choose another name", path.string());
        require(fs::is_empty(target) || kind.recognises(target),
                "{} exists and is not {}, so it is not replaced", path.string(), kind.name);
        if (access(target.c_str(), W_OK) != 0) {
            fail_on_file("cannot write", path);
        }
    }
}

void check_output(const fs::path& path, const file_kind& kind)
{
    check_kind(path, kind);
    if (access((target_of(path).parent_path() / ".").c_str(), W_OK | X_OK) != 0) {
        fail_on_file("cannot write", path);
    }
}

void descriptor::reset(int number)
{
    if (d_number >= 0) {
        close(d_number);
    }
    d_number = number;
}

draft_file::draft_file(fs::path path, file_kind kind)
    : d_path(std::move(path)), d_kind(std::move(kind))
{
    check_output(d_path, d_kind);
    d_target = target_of(d_path);
    d_draft =
        d_target.parent_path() / fmt::format("kernelsense-{:08x}.part", std::random_device()());
    // A file with no name vanishes even if the process is killed. FAT and NFS have none.
    d_file.reset(
        open(d_target.parent_path().c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, DEFFILEMODE));
    if (d_file.get() < 0) {
        d_file.reset(
            open(d_draft.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, DEFFILEMODE));
        d_has_name = d_file.get() >= 0;
    }
    if (d_file.get() < 0) {
        fail_on_file("cannot write", d_path);
    }
}

void draft_file::write(std::string_view bytes)
{
    if (write_all(d_file.get(), bytes) < bytes.size()) {
        fail_on_file("cannot write", d_path);
    }
}

void draft_file::flush()
{
    check_output(d_path, d_kind); // another file may have taken the name meanwhile
    if (struct stat replaced{}; stat(d_target.c_str(), &replaced) == 0) {
        fchmod(d_file.get(), replaced.st_mode & ACCESSPERMS);
    }
    if (fsync(d_file.get()) != 0) {
        fail_on_file("cannot write", d_path);
    }
}

void draft_file::move_into_place()
{
    d_has_name =
        d_has_name || linkat(AT_FDCWD, fmt::format("/proc/self/fd/{}", d_file.get()).c_str(),
                             AT_FDCWD, d_draft.c_str(), AT_SYMLINK_FOLLOW) == 0;
    if (!d_has_name || rename(d_draft.c_str(), d_target.c_str()) != 0) {
        fail_on_file("cannot write", d_path);
    }
    d_has_name = false;
    d_file.reset(-1);
}

void draft_file::commit()
{
    flush();
    move_into_place();
}

void draft_file::commit_with(draft_file& companion)
{
    flush();
    companion.flush();
    const bool is_new = !fs::exists(d_target);
    move_into_place();
    try {
        companion.move_into_place();
    } catch (const fs::filesystem_error&) {
        if (is_new) {
            unlink(d_target.c_str());
        }
        throw;
    }
}

void draft_file::discard()
{
    if (std::exchange(d_has_name, false)) {
        unlink(d_draft.c_str());
    }
    d_file.reset(-1);
}

void write_whole_file(const fs::path& path, const file_kind& kind, std::string_view bytes)
{
    draft_file draft(path, kind);
    draft.write(bytes);
    draft.commit();
}

void append_lines(int file, std::string_view lines, const fs::path& name)
{
    const std::size_t written = write_all(file, lines);
    if (written == lines.size()) {
        return;
    }
    const std::error_code error(errno, std::generic_category());
    const auto torn = static_cast<off_t>(written - (lines.substr(0, written).rfind('\n') + 1));
    if (const off_t whole = lseek(file, 0, SEEK_CUR) - torn;
        torn > 0 && ftruncate(file, whole) == 0) {
        lseek(file, whole, SEEK_SET);
    }
    throw fs::filesystem_error("cannot write", name, error);
}

} // namespace gr::kernelsense
