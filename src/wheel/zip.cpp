#include "t4p/wheel/zip.hpp"

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>
#include <clocale>
#include <memory>
#include <set>

#include "t4p/util/cancellation.hpp"
#include "t4p/util/error.hpp"

namespace t4p::wheel {
namespace {

constexpr size_t max_files = 500'000;
constexpr size_t max_path_length = 1024;
constexpr uint64_t max_bytes = 32ULL << 30;
// Real wheels inflate 2 to 10 times. A small one may inflate more, up to min_size_limit.
constexpr uint64_t max_compression_ratio = 100;
constexpr uint64_t min_size_limit = 256ULL << 20;
constexpr size_t chunk_size = 1 << 16;

using Archive = std::unique_ptr<archive, decltype(&archive_free)>;

// libarchive converts names to and from the thread's locale, and a wheel's names are UTF-8.
class Utf8Names {
 public:
  Utf8Names() {
    static const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
    previous_ = uselocale(utf8);
  }
  Utf8Names(const Utf8Names&) = delete;
  Utf8Names& operator=(const Utf8Names&) = delete;
  ~Utf8Names() { uselocale(previous_); }

 private:
  locale_t previous_;
};

std::string get_error_message(const Archive& zip) {
  const char* text = archive_error_string(zip.get());
  return text != nullptr ? trim(text) : "unexpected end of file";
}

void check_name(const fs::path& zip, const std::string& name) {
  const Strings parts = split(name, '/');
  const auto is_forbidden = [](unsigned char c) { return c < ' ' || c == '\\'; };
  if (name.size() > max_path_length)
    throw_invalid_wheel(zip, fmt::format("a path exceeds {} bytes", max_path_length));
  if (std::ranges::any_of(name, is_forbidden))
    throw_invalid_wheel(zip, "a path contains a backslash or a control character");
  if (name.starts_with('/') || contains(parts, ".."))
    throw_invalid_wheel(zip, "the path " + name + " is outside the archive root");
  if (parts.empty() || contains(parts, ".") || contains(name, "//")) {
    throw_invalid_wheel(zip, "the path '" + name + "' is not normalized");
  }
}

}  // namespace

void throw_invalid_wheel(const fs::path& wheel, const std::string& reason) {
  if (!fs::exists(wheel))
    throw Error(ExitCode::bad_input, wheel.string() + " does not exist", "check the path");
  throw Error(ExitCode::bad_input, fmt::format("{} is not a valid wheel: {}", wheel.string(), reason),
              "download or build it again");
}

void read_zip(const fs::path& zip, const std::function<void(const ZipEntry&, const NextChunk&)>& visit) {
  if (!fs::is_regular_file(zip)) throw Error(ExitCode::bad_input, "there is no file " + zip.string());
  const Utf8Names utf8;
  const Archive reader(archive_read_new(), archive_free);
  const auto check = [&](bool ok) {
    if (!ok) throw_invalid_wheel(zip, "corrupt zip archive: " + get_error_message(reader));
  };
  // Installers use the central directory, so a streaming reader could see other files than they do.
  archive_read_support_format_zip_seekable(reader.get());
  archive_read_set_format_option(reader.get(), "zip", "mac-ext", nullptr);
  check(archive_read_open_filename(reader.get(), zip.c_str(), chunk_size) == ARCHIVE_OK);

  std::string buffer(chunk_size, '\0');
  archive_entry* header = nullptr;
  for (int status = 0; (status = archive_read_next_header(reader.get(), &header)) != ARCHIVE_EOF;) {
    throw_if_stopped();
    check(status == ARCHIVE_OK && archive_entry_pathname(header) != nullptr);
    if (archive_entry_filetype(header) == AE_IFDIR) continue;
    const ZipEntry entry{archive_entry_pathname(header), static_cast<uint64_t>(archive_entry_size(header)),
                         archive_entry_perm(header) & 0777U};
    check_name(zip, entry.name);
    if (archive_entry_filetype(header) != AE_IFREG)
      throw_invalid_wheel(zip, entry.name + " is a link or a device");
    uint64_t remaining = entry.size;
    visit(entry, [&] {
      throw_if_stopped();
      const la_ssize_t size = archive_read_data(reader.get(), buffer.data(), buffer.size());
      check(size >= 0);
      const std::string_view chunk(buffer.data(), size);
      if (chunk.size() > remaining) throw_invalid_wheel(zip, entry.name + " exceeds its declared size");
      remaining -= chunk.size();
      return chunk;
    });
  }
}

std::vector<ZipEntry> list_zip(const fs::path& zip) {
  std::error_code size_error;
  const uint64_t allowed =
      std::clamp(fs::file_size(zip, size_error) * max_compression_ratio, min_size_limit, max_bytes);
  std::vector<ZipEntry> entries;
  std::set<std::string> names;
  uint64_t total = 0;
  read_zip(zip, [&](const ZipEntry& entry, const NextChunk&) {
    if (!names.insert(entry.name).second) throw_invalid_wheel(zip, "it contains " + entry.name + " twice");
    if (names.size() > max_files)
      throw_invalid_wheel(zip, fmt::format("it contains more than {} files", max_files));
    if (entry.size > allowed - total) {
      throw_invalid_wheel(
          zip, fmt::format("it looks like a zip bomb: it unpacks to over {} MiB (the limit is {} times "
                           "its size, at least {} MiB and at most {} GiB)",
                           allowed >> 20, max_compression_ratio, min_size_limit >> 20, max_bytes >> 30));
    }
    total += entry.size;
    entries.push_back(entry);
  });
  for (const auto& name : names) {
    const auto below = names.lower_bound(name + "/");
    if (below != names.end() && below->starts_with(name + "/")) {
      throw_invalid_wheel(zip, name + " is both a file and a directory");
    }
  }
  return entries;
}

void write_zip(const fs::path& zip, const fs::path& directory, const std::vector<ZipEntry>& entries,
               Compression compression) {
  const Utf8Names utf8;
  const TempDirectory staging_directory(fs::absolute(zip).parent_path());
  const fs::path staged_file = staging_directory.path() / "staged";
  const Archive writer(archive_write_new(), archive_free);
  const auto check = [&](bool ok) {
    if (!ok)
      throw Error(ExitCode::missing_host_requirement,
                  fmt::format("cannot write {}: {}", zip.string(), get_error_message(writer)));
  };
  archive_write_set_format_zip(writer.get());
  const char* method = compression == Compression::store ? "store" : "deflate";
  check(archive_write_set_format_option(writer.get(), "zip", "compression", method) == ARCHIVE_OK);
  check(archive_write_open_filename(writer.get(), staged_file.c_str()) == ARCHIVE_OK);
  for (const auto& entry : entries) {
    // With no time set, libarchive writes 1980-01-01 in every time zone.
    const std::unique_ptr<archive_entry, decltype(&archive_entry_free)> header(archive_entry_new(),
                                                                               archive_entry_free);
    archive_entry_set_pathname(header.get(), entry.name.c_str());
    archive_entry_set_mode(header.get(), AE_IFREG | entry.mode);
    archive_entry_set_size(header.get(), static_cast<la_int64_t>(entry.size));
    check(archive_write_header(writer.get(), header.get()) == ARCHIVE_OK);
    read_chunks(directory / entry.name, [&](std::string_view chunk) {
      throw_if_stopped();
      check(archive_write_data(writer.get(), chunk.data(), chunk.size()) == std::ssize(chunk));
    });
  }
  check(archive_write_close(writer.get()) == ARCHIVE_OK);
  fs::rename(staged_file, zip);
}

}  // namespace t4p::wheel
