#pragma once

// URLs as users write them, where a password may contain '/', '@' or '#' without percent-encoding.

#include <string>
#include <string_view>

namespace t4p {

// Returns the "user:password" part of `url`, as a view into it; empty if there is none.
std::string_view find_credentials(std::string_view url);
// Percent-encodes the reserved characters of the credentials, so that URL parsers accept them.
std::string encode_credentials(std::string_view url);
std::string strip_credentials(std::string_view url);
// Without credentials and query: the form for cache keys, pins and published files.
std::string get_public_url(std::string_view url);

// For one component of a URL.
std::string url_encode(std::string_view text);
std::string url_decode(std::string_view text);

}  // namespace t4p
