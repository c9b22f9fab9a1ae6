#pragma once

// Roots that exist already. All their files become root's own, so they need no subordinate ids.

#include "t4p/config/model.hpp"
#include "t4p/fetch/fetch.hpp"

namespace t4p::rootfs {

struct PulledImage {
  std::string digest;
  Strings environment;  // NAME=VALUE
};

// Each of these fills `root`, which is empty.
PulledImage pull_image(const std::string& name, const Arch& arch, const fs::path& root,
                       const fs::path& scratch, const fetch::Fetcher& fetcher);
void unpack_tarball(const fs::path& file, const fs::path& root, const fs::path& scratch,
                    const OutputSink& log);

// Creates /root, /tmp and /var/tmp where the root lacks them.
void add_working_directories(const fs::path& root);

// Writes the keys that are pinned by fingerprint, and no others, as armoured text.
void export_pinned_keys(const config::ArchiveKey& key, const fs::path& file, const fs::path& scratch,
                        const fetch::Fetcher& fetcher);

}  // namespace t4p::rootfs
