#pragma once

#include <filesystem>
#include <functional>
#include <string_view>

// The one rule for every file that is written: its path is checked first, it replaces only a
// file of its own kind, it appears whole or not at all, and every error names it.
namespace gr::kernelsense {

struct file_kind {
    std::string name; //!< with its article, as in "a template"
    //! Whether an existing file is of this kind. Without this, no file is ever replaced.
    std::function<bool(const std::filesystem::path&)> recognises;
};

constexpr std::size_t usual_head_size = 4096; // bytes: formats name themselves well within this

//! The first bytes of a file, by which to recognise it.
std::string head_of(const std::filesystem::path& path, std::size_t size = usual_head_size);

//! Throws if something is at `path` that is not a writable file of this kind.
void check_kind(const std::filesystem::path& path, const file_kind& kind);
//! Throws unless a new file of this kind may be written at `path`.
void check_output(const std::filesystem::path& path, const file_kind& kind);

//! An open file descriptor, which it closes.
class descriptor
{
public:
    descriptor() = default;
    descriptor(const descriptor&) = delete;
    descriptor& operator=(const descriptor&) = delete;
    ~descriptor() { reset(-1); }

    int get() const { return d_number; }
    void reset(int number);

private:
    int d_number = -1;
};

//! A file being written. Nothing is left of it unless it is committed.
class draft_file
{
public:
    draft_file(std::filesystem::path path, file_kind kind);
    draft_file(const draft_file&) = delete;
    draft_file& operator=(const draft_file&) = delete;
    ~draft_file() { discard(); }

    void write(std::string_view bytes);
    void commit();
    //! Commits this and its companion, such as SigMF data and metadata, or neither.
    void commit_with(draft_file& companion);
    void discard();

private:
    void flush();
    void move_into_place();

    std::filesystem::path d_path; //!< as the user gave it
    file_kind d_kind;
    std::filesystem::path d_target; //!< with symbolic links followed
    std::filesystem::path d_draft;
    bool d_has_name = false;
    descriptor d_file;
};

void write_whole_file(const std::filesystem::path& path, const file_kind& kind,
                      std::string_view bytes);

//! Writes whole lines. If the disk fills up, the part of a line that fitted is taken back.
void append_lines(int file, std::string_view lines, const std::filesystem::path& name);

//! Throws a filesystem_error for the call that has just set errno.
[[noreturn]] void fail_on_file(const char* action, const std::filesystem::path& path);

} // namespace gr::kernelsense
