#include "t4p/wheel/record.hpp"

#include <fmt/core.h>
#include <openssl/evp.h>

#include <algorithm>
#include <array>

#include "t4p/util/strings.hpp"

namespace t4p::wheel {
namespace {

std::string quote_csv_field(const std::string& text) {
  if (text.find_first_of(",\"") == std::string::npos) return text;
  std::string quoted = "\"";
  for (const char c : text) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

Strings parse_csv_line(std::string_view line) {
  Strings fields(1);
  bool quoted = false;
  char previous = 0;
  for (const char c : line) {
    if (c == '"') {
      quoted = !quoted;
      if (quoted && previous == '"') fields.back() += c;
    } else if (c == ',' && !quoted) {
      fields.emplace_back();
    } else if (c != '\r') {
      fields.back() += c;
    }
    previous = c;
  }
  return fields;
}

}  // namespace

std::string format_record_digest(Sha256& hash) {
  const std::string bytes = hash.bytes();
  std::array<unsigned char, 64> encoded{};
  EVP_EncodeBlock(encoded.data(), reinterpret_cast<const unsigned char*>(bytes.data()),
                  static_cast<int>(bytes.size()));
  std::string text(encoded.begin(), std::ranges::find(encoded, '='));
  std::ranges::replace(text, '+', '-');
  std::ranges::replace(text, '/', '_');
  return "sha256=" + text;
}

std::vector<RecordRow> parse_record(std::string_view csv) {
  std::vector<RecordRow> rows;
  for (const auto& line : split(csv, '\n')) {
    Strings fields = parse_csv_line(line);
    fields.resize(3);
    if (!fields[0].empty()) rows.push_back({fields[0], fields[1], fields[2]});
  }
  return rows;
}

std::string format_record(const std::vector<RecordRow>& rows) {
  std::string csv;
  for (const auto& row : rows)
    csv += fmt::format("{},{},{}\n", quote_csv_field(row.path), row.digest, row.size);
  return csv;
}

}  // namespace t4p::wheel
