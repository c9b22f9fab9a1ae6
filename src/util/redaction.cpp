#include "t4p/util/redaction.hpp"

#include <algorithm>
#include <cctype>
#include <mutex>
#include <shared_mutex>

#include "t4p/util/url.hpp"

namespace t4p {
namespace {

std::shared_mutex secrets_mutex;
Strings registered_secrets;  // Longest first, since one may contain another.

bool is_alphanumeric(char character) {
  return std::isalnum(static_cast<unsigned char>(character)) != 0;
}

void mask_urls(std::string& text) {
  for (size_t start = 0; (start = text.find("://", start)) != std::string::npos; start += 3) {
    const auto get_url = [&] {
      return std::string_view(text).substr(start, text.find_first_of(" \t\n", start) - start);
    };
    if (const size_t size = find_credentials(get_url()).size()) text.replace(start + 3, size, redaction_mark);
    std::string_view url = get_url();
    url = url.substr(0, url.find_first_of("'\"<>"));
    if (url.ends_with(':') || url.ends_with(',')) url.remove_suffix(1);
    if (const size_t query = url.find('?'); query < url.size() - 1)
      text.replace(start + query + 1, url.size() - query - 1, redaction_mark);
  }
}

void mask_assignments(std::string& text) {
  for (size_t sign = 0; (sign = text.find('=', sign + 1)) != std::string::npos;) {
    size_t name = sign;
    while (name > 0 && (is_alphanumeric(text[name - 1]) || text[name - 1] == '_' || text[name - 1] == '-'))
      --name;
    const bool quoted = text[sign + 1] == '"' || text[sign + 1] == '\'';
    const size_t value = sign + (quoted ? 2 : 1);
    if (!is_secret_name(std::string_view(text).substr(name, sign - name))) continue;
    const size_t end = std::min(
        quoted ? text.find(text[sign + 1], value) : text.find_first_of(" \t\n\"';", value), text.size());
    // "$TOKEN" is a reference, and "==" a comparison.
    if (end > value && text[value] != '$' && text[value] != '=')
      text.replace(value, end - value, redaction_mark);
  }
}

}  // namespace

bool is_secret_name(std::string_view name) {
  std::string normalized = "_";
  for (const unsigned char character : name)
    normalized += std::isalnum(character) != 0 ? static_cast<char>(std::tolower(character)) : '_';
  normalized += '_';
  return std::ranges::any_of(
             std::initializer_list<std::string_view>{
                 "token_", "tokens_", "_token", "secret", "passw", "passphrase", "credential", "_key_",
                 "apikey", "accesskey", "privatekey", "_pass_", "_auth_", "authorization"},
             [&](std::string_view part) { return normalized.contains(part); }) &&
         !normalized.contains("tokenize");
}

void register_secret(const std::string& value) {
  const std::scoped_lock lock(secrets_mutex);
  // Logs are masked line by line.
  for (const auto& line : split(value, '\n')) {
    if (!contains(registered_secrets, trim(line))) registered_secrets.push_back(trim(line));
  }
  std::ranges::sort(registered_secrets, std::greater{}, &std::string::size);
}

void register_if_secret(std::string_view name, const std::string& value) {
  const std::string_view credentials = find_credentials(value);
  const std::string password(credentials.substr(credentials.find(':') + 1));
  for (const auto& candidate : {is_secret_name(name) ? value : "", password, url_decode(password)}) {
    if (candidate.size() >= min_distinctive_secret_size) register_secret(candidate);
  }
}

std::string mask_values(std::string text, const Strings& values) {
  for (const auto& value : values) {
    for (size_t start = 0; !value.empty() && (start = text.find(value, start)) != std::string::npos;) {
      const bool inside_word =
          (start > 0 && is_alphanumeric(text[start - 1])) || is_alphanumeric(text[start + value.size()]);
      if (value.size() < min_distinctive_secret_size && inside_word) {
        ++start;
        continue;
      }
      text.replace(start, value.size(), redaction_mark);
      start += redaction_mark.size();
    }
  }
  return text;
}

std::string redact(std::string_view text) {
  const std::shared_lock lock(secrets_mutex);
  std::string masked(text);
  mask_urls(masked);
  masked = mask_values(std::move(masked), registered_secrets);
  mask_assignments(masked);
  return masked;
}

StringMap redact(StringMap variables) {
  for (auto& [name, value] : variables)
    value = is_secret_name(name) ? std::string(redaction_mark) : redact(value);
  return variables;
}

}  // namespace t4p
