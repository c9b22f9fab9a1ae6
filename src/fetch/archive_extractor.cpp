#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <clocale>

#include "t4p/fetch/fetch.hpp"
#include "t4p/util/cancellation.hpp"
#include "t4p/util/redaction.hpp"
#include "tree.hpp"

namespace t4p::fetch {
namespace {

using Archive = std::unique_ptr<archive, int (*)(archive*)>;

// libarchive converts names to the thread's locale, and the "C" locale has no accents.
class Utf8LocaleGuard {
 public:
  Utf8LocaleGuard() = default;
  Utf8LocaleGuard(const Utf8LocaleGuard&) = delete;
  Utf8LocaleGuard& operator=(const Utf8LocaleGuard&) = delete;
  ~Utf8LocaleGuard() { uselocale(previous_); }

 private:
  static inline const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  locale_t previous_ = uselocale(utf8);
};

class ArchiveExtractor {
 public:
  ArchiveExtractor(const config::Source& source, const fs::path& file) : source_(source) {
    archive_read_support_filter_all(in_.get());
    // Not every format: mtree would match plain text, and ar a static library.
    for (const auto support :
         {archive_read_support_format_tar, archive_read_support_format_zip, archive_read_support_format_7zip,
          archive_read_support_format_cpio, archive_read_support_format_rar, archive_read_support_format_rar5,
          archive_read_support_format_raw, archive_read_support_format_empty}) {
      support(in_.get());
    }
    archive_write_disk_set_options(
        out_.get(), ARCHIVE_EXTRACT_TIME | ARCHIVE_EXTRACT_PERM | ARCHIVE_EXTRACT_SECURE_SYMLINKS);
    check_result(archive_read_open_filename(in_.get(), file.c_str(), 1 << 16), in_);
    read_next_header();
  }

  bool is_archive() const {
    const int format = archive_format(in_.get());
    return format != ARCHIVE_FORMAT_RAW && format != ARCHIVE_FORMAT_EMPTY;
  }

  // No part of the path `directory` may be a link.
  void unpack_into(const fs::path& directory) {
    for (; entry_ != nullptr; read_next_header()) {
      const mode_t type = archive_entry_filetype(entry_);
      const char* link_target = archive_entry_hardlink(entry_);
      if (link_target == nullptr && type != AE_IFREG && type != AE_IFDIR && type != AE_IFLNK) continue;
      if (link_target != nullptr)
        archive_entry_copy_hardlink(entry_, get_destination(link_target, directory).c_str());
      archive_entry_copy_pathname(entry_, get_destination(archive_entry_pathname(entry_), directory).c_str());
      archive_entry_set_perm(
          entry_, get_source_mode(type == AE_IFDIR || (archive_entry_perm(entry_) & S_IXUSR) != 0));
      check_result(archive_read_extract2(in_.get(), entry_, out_.get()), in_);
    }
    check_result(archive_write_close(out_.get()), out_);
  }

 private:
  void read_next_header() {
    throw_if_stopped();
    const int result = archive_read_next_header(in_.get(), &entry_);
    if (result == ARCHIVE_EOF) {
      entry_ = nullptr;
    } else if (result != ARCHIVE_WARN) {  // A warning here is about a name's encoding, or an owner's.
      check_result(result, in_);
    }
  }

  fs::path get_destination(const char* name, const fs::path& directory) const {
    if (name == nullptr) fail("an entry's name cannot be read");
    if (name[0] == '/' || contains(split(name, '/'), "..")) {
      fail("'" + std::string(name) + "' leads outside the source directory");
    }
    return directory / name;
  }

  void check_result(int result, const Archive& failed_archive) const {
    if (result == ARCHIVE_OK) return;
    const char* cause = archive_error_string(failed_archive.get());
    fail(cause != nullptr ? cause : "it is damaged");
  }

  [[noreturn]] void fail(const std::string& cause) const {
    throw Error(ExitCode::step_failed, redact("cannot unpack " + source_.origin + ": " + cause), {},
                source_.location);
  }

  const config::Source& source_;
  Utf8LocaleGuard locale_guard_;
  Archive in_{archive_read_new(), archive_read_free};
  Archive out_{archive_write_disk_new(), archive_write_free};
  archive_entry* entry_ = nullptr;
};

// A program may have a zip archive at its end, but must not be extracted.
bool is_program(const fs::path& file) {
  std::array<char, 4> start{};
  if (read(open_file(file, O_RDONLY).get(), start.data(), start.size()) < 0)
    throw_errno("read " + file.string());
  const std::string_view magic(start.data(), start.size());
  return magic == "\177ELF" || magic.starts_with("#!");
}

void move_without_top_directory(const fs::path& from, const fs::path& to) {
  std::vector<fs::path> entries = list_directory(from);
  if (entries.size() == 1 && fs::is_directory(fs::symlink_status(entries[0])))
    entries = list_directory(entries[0]);
  for (const auto& entry : entries) fs::rename(entry, to / entry.filename());
}

}  // namespace

void fetch_url(const config::Source& source, const fs::path& directory, const Fetcher& fetcher) {
  const fs::path file =
      (source.is_hash_verified ? download_by_hash : download)({source.origin, source.sha256}, fetcher);
  create_source_directory(directory);
  const bool program = is_program(file);
  if (ArchiveExtractor extractor(source, file); !program && extractor.is_archive()) {
    const TempDirectory staging(directory);
    extractor.unpack_into(staging.path());
    // Directories that the archive only implies were made under the user's umask.
    for (const auto& entry : fs::recursive_directory_iterator(staging.path())) {
      if (fs::is_directory(entry.symlink_status())) set_source_mode(entry, true);
    }
    move_without_top_directory(staging.path(), directory);
    return;
  }
  const fs::path copy = directory / config::get_url_file_name(source.origin);
  fs::copy_file(file, copy);
  set_source_mode(copy, program);
}

}  // namespace t4p::fetch
