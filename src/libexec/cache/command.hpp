#pragma once

// What a compiler's command line and environment imply for the cache.

#include <string>
#include <vector>

namespace t4p::cache {

using Arguments = std::vector<std::string>;

struct CompileCommand {
  std::string program;
  Arguments argv;
  // Those of the caller and the profile, with response files expanded. The rest of `argv` is t4p's own.
  Arguments user_arguments;
  bool is_rustc = false;
};

// The content of each @FILE follows that argument.
Arguments expand_response_files(const Arguments& arguments);

// Not a link or a query.
bool is_compile(const CompileCommand& command);
bool is_cacheable(const CompileCommand& command);

// For rustc: the jobserver's pipe, and the directories in which it looks for indirect dependencies. Other
// jobs add files there meanwhile, but rustc accepts only the crate with the hash that a direct dependency
// names.
Arguments list_ignored_paths(const CompileCommand& command);

// A hash of all that determines the compile, other than its files.
std::string compute_command_key(const CompileCommand& command, const std::string& compiler_identity);

enum class Distribution {
  local_only,                  // It needs or makes files that a worker does not exchange.
  exact,                       // A worker's object equals the local one.
  with_debug_information,      // It can differ, because a worker gets preprocessed source.
  without_precompiled_header,  // A worker gets the text of the header that -include names.
};
Distribution classify_distribution(const CompileCommand& command);

}  // namespace t4p::cache
