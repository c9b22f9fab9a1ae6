#pragma once

// A pin maps a request that upstream may answer differently tomorrow, such as a git branch, to the answer
// that this store first got.

#include "t4p/store/store.hpp"

namespace t4p::store {

struct Pin {
  std::string answer;
  std::string checkpoint;  // The key of a checkpoint that was made from the answer.
  // The answer cannot be downloaded again, as with a package index, so `clean --max-size` keeps the
  // checkpoint.
  bool retains_checkpoint = false;
};

class PinStore {
 public:
  explicit PinStore(const Store& store) : store_(store) {}

  std::optional<Pin> find(const std::string& request) const;
  // Also renews the pin's access time.
  void save(const std::string& request, const Pin& pin) const;
  Strings list_retained_checkpoints() const;

 private:
  const Store& store_;
};

}  // namespace t4p::store
