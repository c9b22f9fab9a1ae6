#pragma once

// A checkpoint is the result of one step, in a directory named by the step's key. It is filled in a staging
// directory, and renamed into checkpoints/. After that it never changes.

#include "t4p/store/store.hpp"

namespace t4p::store {

// A file of this name keeps a compiler cache out of exports.
inline constexpr auto secret_marker_name = "contains-secret";

struct Record {
  std::string result;       // The step's typed result, serialized.
  std::string content_key;  // If not empty, checkpoints that share it have equal files.
  bool contains_secret = false;
  std::string listing_hash;  // Of its files' names, modes, sizes and times.
  StringMap v1_fields;       // In place of `result`, in a record of release 0.1.
};

// A checkpoint, or the staging directory that becomes one.
struct StepDirectory {
  fs::path path;

  fs::path layer() const { return path / "fs"; }  // An overlay layer.
  fs::path out() const { return path / "out"; }   // Other results.
};

class CheckpointStore {
 public:
  explicit CheckpointStore(const Store& store) : store_(store) {}

  StepDirectory get_directory(const std::string& key) const { return {store_.path() / "checkpoints" / key}; }
  // nullopt if the record is absent or damaged.
  std::optional<Record> find(const std::string& key) const;
  std::map<std::string, Record> list_records() const;

  // Keeps `clean` from the checkpoint while the descriptor is open. No descriptor if it is absent.
  Fd acquire_shared_lock(const std::string& key, bool update_access_time = true) const;
  // Compares the listing, and the content hash of each file whose inode has changed since the last check.
  bool is_intact(const std::string& key, const Record& record) const;
  // Moves a damaged checkpoint aside. Another build may still have it mounted.
  void discard(const std::string& key) const;

  // A failed incremental step leaves its layer here, for `t4p shell`.
  StepDirectory get_staging_directory(const std::string& key) const {
    return {store_.path() / "drafts" / key};
  }
  // Returns it empty. Needs the lock of that name.
  StepDirectory create_staging_directory(const std::string& key) const;
  // What an incremental step keeps between attempts.
  fs::path get_resume_directory(const std::string& key) const { return store_.path() / "resume" / key; }

  // Returns the checkpoint's shared lock. If an intact checkpoint has this key already, that one stays and
  // `staging` is removed. A file that contains one of `secrets` keeps the checkpoint out of exports.
  Fd commit(const std::string& key, const StepDirectory& staging, Record record,
            const Strings& secrets = {}) const;
  // Writes committed checkpoints to the disk. Until then `is_intact` hashes all of their files, since a power
  // failure may have lost some.
  void make_durable(const Strings& keys) const;

 private:
  const Store& store_;
};

}  // namespace t4p::store
