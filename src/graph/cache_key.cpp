#include "t4p/graph/cache_key.hpp"

#include <algorithm>

#include "t4p/util/hash.hpp"

namespace t4p::graph {
namespace {

class Serializer : public FieldVisitor {
 public:
  explicit Serializer(const KeyResolver& resolver) : resolver_(resolver) {}

  void visit_text(std::string_view text) override {
    add('t', text, label.empty() ? "its command or a setting" : label);
  }

  // The identity, not the key: a step that runs again with the same result leaves later keys unchanged.
  void visit_dependency(Dependency dependency) override {
    if (is_keyed)
      add('d', resolver_.get_identity(dependency), "the result of " + resolver_.get_step_id(dependency));
  }

  void visit_external(const ExternalInput& input) override {
    if (is_keyed) add('e', resolver_.get_hash(input), input.label);
  }

  CacheKey finish() const {
    constexpr size_t key_digit_count = 32;
    CacheKey key{sha256(serialization_).substr(0, key_digit_count)};
    for (const auto& [name, values] : parts_) {
      if (name != "\n")
        key.parts[name] = std::to_string(static_cast<uint32_t>(std::hash<std::string>()(values)));
    }
    return key;
  }

 private:
  void add(char type, std::string_view value, const std::string& part) {
    if (!is_keyed) return;
    serialization_.append(1, type).append(std::to_string(value.size())).append(":").append(value);
    parts_[part].append(value).push_back('\0');
  }

  const KeyResolver& resolver_;
  std::string serialization_;
  StringMap parts_;
};

struct DependencyCollector : FieldVisitor {
  void visit_text(std::string_view) override {}
  void visit_dependency(Dependency dependency) override {
    if (dependency.index >= is_used.size()) is_used.resize(dependency.index + 1);
    is_used[dependency.index] = 1;
  }
  void visit_external(const ExternalInput&) override {}

  std::vector<char> is_used;  // By step index. A step may have thousands of dependencies.
};

}  // namespace

CacheKey compute_key(const Traversal& traverse, const KeyResolver& resolver) {
  Serializer serializer(resolver);
  traverse(serializer);
  return serializer.finish();
}

std::string compute_structural_key(const Traversal& traverse) {
  const auto format_index = [](Dependency dependency) {
    return std::to_string(dependency.index) + "." + std::to_string(dependency.output);
  };
  return compute_key(traverse, {format_index, format_index, &ExternalInput::cache_id}).text;
}

std::vector<StepIndex> list_dependencies(const Traversal& traverse) {
  DependencyCollector collector;
  traverse(collector);

  std::vector<StepIndex> sorted;
  for (StepIndex index = 0; index < collector.is_used.size(); ++index) {
    if (collector.is_used[index] != 0) sorted.push_back(index);
  }
  return sorted;
}

}  // namespace t4p::graph
