#include "t4p/util/content_search.hpp"

#include <archive.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <memory>

#include "t4p/util/error.hpp"

namespace t4p {
namespace {

// Returns the number of bytes that it stored, 0 at the end, or a negative number after an error.
using ChunkReader = std::function<ssize_t(char* buffer, size_t size)>;

// Searches one stream while libarchive reads it, so that each byte is read once.
class StreamSearch {
 public:
  StreamSearch(ChunkReader reader, const Strings& texts)
      : reader_(std::move(reader)),
        texts_(texts),
        overlap_(std::ranges::max(texts, {}, &std::string::size).size()) {}

  bool search(int remaining_depth) {
    if (remaining_depth > 0 && search_members(remaining_depth - 1)) return true;
    while (!is_found_ && read_chunk() > 0) {
    }
    return is_found_;
  }

 private:
  ssize_t read_chunk() {
    const ssize_t size = reader_(buffer_.data(), buffer_.size());
    window_.erase(0, window_.size() - std::min(window_.size(), overlap_));
    window_.append(buffer_, 0, std::max<ssize_t>(size, 0));
    is_found_ =
        is_found_ || std::ranges::any_of(texts_, [&](const auto& text) { return window_.contains(text); });
    return size;
  }

  bool search_members(int remaining_depth) {
    const std::unique_ptr<archive, decltype(&archive_read_free)> reader(archive_read_new(),
                                                                        archive_read_free);
    // Not the filters that run a program.
    for (const auto enable : {archive_read_support_filter_gzip, archive_read_support_filter_bzip2,
                              archive_read_support_filter_xz, archive_read_support_filter_zstd,
                              archive_read_support_format_tar, archive_read_support_format_zip_streamable,
                              archive_read_support_format_ar, archive_read_support_format_raw})
      enable(reader.get());
    const auto supply_chunk = [](archive*, void* self, const void** chunk) {
      auto& search = *static_cast<StreamSearch*>(self);
      *chunk = search.buffer_.data();
      return search.read_chunk();
    };
    if (archive_read_open(reader.get(), this, nullptr, supply_chunk, nullptr) != ARCHIVE_OK) return false;
    const auto read_member = [&](char* buffer, size_t size) {
      return archive_read_data(reader.get(), buffer, size);
    };
    for (archive_entry* entry = nullptr;;) {
      const int status = archive_read_next_header(reader.get(), &entry);
      const bool is_plain_file =
          archive_format(reader.get()) == ARCHIVE_FORMAT_RAW && archive_filter_count(reader.get()) == 1;
      if ((status != ARCHIVE_OK && status != ARCHIVE_WARN) || is_plain_file) return false;
      if (StreamSearch(read_member, texts_).search(remaining_depth)) return true;
    }
  }

  ChunkReader reader_;
  const Strings& texts_;
  size_t overlap_;
  std::string buffer_ = std::string(size_t{1} << 16, '\0');
  std::string window_;
  bool is_found_ = false;
};

}  // namespace

bool file_contains_any(const fs::path& file, const Strings& texts) {
  constexpr int max_depth = 4;
  if (texts.empty()) return false;
  const Fd input = open_file(file, O_RDONLY);
  int error = 0;
  const auto read_input = [&](char* buffer, size_t size) {
    const ssize_t count = TEMP_FAILURE_RETRY(read(input.get(), buffer, size));
    if (count < 0) error = errno;
    return count;
  };
  const bool is_found = StreamSearch(read_input, texts).search(max_depth);
  errno = error;
  if (error != 0) throw_errno("read " + file.string());
  return is_found;
}

}  // namespace t4p
