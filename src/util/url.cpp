#include "t4p/util/url.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <charconv>

#include "t4p/util/strings.hpp"

namespace t4p {
namespace {

constexpr size_t npos = std::string_view::npos;

std::string_view get_authority(std::string_view text) {
  return text.substr(0, text.find_first_of("/?#"));
}

bool has_invalid_port(std::string_view authority) {
  const size_t colon = authority.find(':', authority.starts_with('[') ? authority.find(']') : 0);
  return colon != npos && authority.find_first_not_of("0123456789", colon + 1) != npos;
}

// A name without a dot could also be the start of a password.
bool is_certain_host(std::string_view authority) {
  return !authority.contains('@') && !has_invalid_port(authority) &&
         (authority.substr(0, authority.find(':')).contains('.') || authority.starts_with("localhost") ||
          authority.starts_with('['));
}

}  // namespace

std::string_view find_credentials(std::string_view url) {
  const size_t scheme_end = url.find("://");
  if (scheme_end == npos) return {};
  const std::string_view rest = url.substr(scheme_end + 3);
  const std::string_view authority = get_authority(rest);
  if (is_certain_host(authority) || !rest.contains('@')) return {};
  if (!authority.contains(':'))
    return authority.substr(0, authority.contains('@') ? authority.rfind('@') : 0);
  for (size_t at = rest.find('@'); at != npos; at = rest.find('@', at + 1)) {
    if (is_certain_host(get_authority(rest.substr(at + 1)))) return rest.substr(0, at);
  }
  if (authority.contains('@')) return authority.substr(0, authority.rfind('@'));
  return rest.substr(0, has_invalid_port(authority) ? rest.rfind('@') : 0);
}

std::string encode_credentials(std::string_view url) {
  const std::string_view credentials = find_credentials(url);
  if (credentials.empty()) return std::string(url);
  std::string encoded;
  for (size_t index = 0; index < credentials.size(); ++index) {
    const std::string_view character = credentials.substr(index, 1);
    const bool is_escape =
        url_decode(credentials.substr(index, 3)).size() == 1 && index + 3 <= credentials.size();
    encoded += std::string_view("/?#@[]%").contains(character) && !is_escape ? url_encode(character)
                                                                             : std::string(character);
  }
  return std::string(url).replace(credentials.data() - url.data(), credentials.size(), encoded);
}

std::string strip_credentials(std::string_view url) {
  const std::string_view credentials = find_credentials(url);
  if (credentials.empty()) return std::string(url);
  return std::string(url).erase(credentials.data() - url.data(), credentials.size() + 1);
}

std::string get_public_url(std::string_view url) {
  const std::string stripped = strip_credentials(url);
  return stripped.contains("://") ? stripped.substr(0, stripped.find('?')) : stripped;
}

std::string url_encode(std::string_view text) {
  std::string encoded;
  for (const char character : text) {
    const auto byte = static_cast<unsigned char>(character);
    const bool unreserved = std::isalnum(byte) != 0 || std::string_view("-._~").contains(character);
    encoded += unreserved ? std::string(1, character) : fmt::format("%{:02X}", byte);
  }
  return encoded;
}

std::string url_decode(std::string_view text) {
  std::string decoded;
  while (!text.empty()) {
    unsigned char byte = 0;
    const bool escaped = text.size() >= 3 && text[0] == '%' &&
                         std::from_chars(&text[1], &text[1] + 2, byte, 16).ptr == &text[1] + 2;
    decoded += escaped ? static_cast<char>(byte) : text[0];
    text.remove_prefix(escaped ? 3 : 1);
  }
  return decoded;
}

}  // namespace t4p
