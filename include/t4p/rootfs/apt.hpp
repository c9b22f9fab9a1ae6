#pragma once

// The host's own apt, pointed at another archive. It resolves, downloads and verifies natively, with the
// host's proxies and certificates; what is installed in a root is decided here, and the root itself needs no
// network.

#include "t4p/config/model.hpp"
#include "t4p/fetch/fetch.hpp"
#include "t4p/sandbox/sandbox.hpp"

namespace t4p::rootfs {

struct ArchiveFile {
  std::string name;
  std::string sha256;
  std::string url;
};

// URLs with their credentials, which are never written into the index.
struct Mirrors {
  std::string suite;
  std::string mirror;          // Empty: the host's own Debian mirror, or mmdebstrap's.
  std::string archive_mirror;  // Has the releases that have left the mirror. May be empty.
  Strings repositories;        // Further archives.
  std::string snapshot;        // For a locked index: has the files that have left the mirror. May be empty.
};

// The mirror that the host's apt uses for Debian, or on another system the one that mmdebstrap would use.
std::string find_default_mirror(const std::string& suite, const fs::path& scratch, const OutputSink& log);

class Apt {
 public:
  // `index` holds an archive's verified lists, once `update` has filled it.
  Apt(fs::path index, Mirrors mirrors, fetch::Fetcher fetcher, fs::path scratch);

  // `kind` is "deb" or "deb-src". Returns a hash of the signed release.
  std::string update(const config::DebianArchive& archive, const std::string& kind) const;

  // In its place: an index that has only the lock file's packages.
  std::string take_from_lock(const config::DebianArchive& archive, const std::string& kind,
                             const std::string& entries) const;
  bool is_locked() const;

  // An unknown package is bad input, reported at its location.
  void require_known(const std::vector<config::Package>& packages) const;
  Strings list_package_names() const;

  // These put verified files into `directory`, from the cache where they can. `status` is the root's dpkg
  // status.
  std::vector<ArchiveFile> gather(const std::vector<config::Package>& packages, const fs::path& status,
                                  const fs::path& directory) const;
  std::vector<ArchiveFile> download_source(const config::Package& package, const fs::path& directory) const;

  // Unpacks the packages gathered in `debs` into a new root with mmdebstrap, and runs none of their scripts.
  void unpack_root(const Strings& packages, const fs::path& debs, const fs::path& root) const;

 private:
  void read_lists(const Strings& sources, const std::string& architecture, bool network,
                  const OutputSink& log) const;
  std::string get_mirror() const;
  void enable_network(sandbox::Job& job, const fs::path& private_directory) const;
  fs::path download_locked(const ArchiveFile& file) const;
  sandbox::Job job(Strings argv, const fs::path& status, const fs::path& directory) const;
  std::string ask(const Strings& argv, const std::vector<config::Package>& packages,
                  const fs::path& status) const;
  std::vector<ArchiveFile> download(Strings argv, const std::vector<config::Package>& packages,
                                    const fs::path& status, const fs::path& directory) const;

  fs::path index_;
  Mirrors mirrors_;
  fetch::Fetcher fetcher_;
  fs::path scratch_;
};

// A hash of the files' names and content.
std::string hash_archive_files(const std::vector<ArchiveFile>& files);

}  // namespace t4p::rootfs
