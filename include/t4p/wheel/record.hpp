#pragma once

#include <vector>

#include "t4p/util/hash.hpp"

namespace t4p::wheel {

struct RecordRow {
  std::string path;
  std::string digest;
  std::string size;
};

// "sha256=" and the hash in URL-safe base 64.
std::string format_record_digest(Sha256& hash);

std::vector<RecordRow> parse_record(std::string_view csv);
std::string format_record(const std::vector<RecordRow>& rows);

}  // namespace t4p::wheel
