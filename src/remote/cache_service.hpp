#pragma once

#include "t4p/toolchain/compiler_cache.hpp"

namespace t4p::remote {

// Serves the launchers' requests from `cache`, with a separate key space for each scope. Throws CacheError if
// the server is unreachable or refuses the credentials.
sandbox::Service create_cache_service(toolchain::SharedCache cache);

}  // namespace t4p::remote
