#pragma once

// A result is what a successful compile printed and wrote, as one compressed cache entry.

#include <string>
#include <string_view>
#include <vector>

namespace t4p::cache {

// Returns "" if one of `output_paths` is neither a regular file nor absent.
std::string pack_result(std::string_view result_key, std::string_view standard_output,
                        std::string_view standard_error, const std::vector<std::string>& output_paths);

// Returns false, having printed nothing, if `entry` is corrupt or an output cannot be written.
bool replay_result(std::string_view result_key, std::string_view entry);

}  // namespace t4p::cache
