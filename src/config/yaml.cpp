// Builds the tree from yaml-cpp's events. Its own nodes keep duplicate keys, know no merge keys and share
// aliased values, so that a traversal can take exponential time or loop.

#include <fmt/core.h>
#include <iconv.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <sstream>

#include "t4p/config/node.hpp"

namespace t4p::config {
namespace {

constexpr size_t max_file_bytes = size_t{256} << 10;
constexpr size_t max_depth = 64;
constexpr size_t max_keys = 1000;
constexpr size_t max_values = 50'000;
constexpr size_t max_text_bytes = size_t{8} << 20;

bool is_utf8(std::string text) {
  thread_local const std::unique_ptr<void, int (*)(iconv_t)> decoder(iconv_open("UTF-8", "UTF-8"),
                                                                     iconv_close);
  std::string copy = text;
  char* in = text.data();
  char* out = copy.data();
  size_t in_left = text.size();
  size_t out_left = copy.size();
  iconv(decoder.get(), &in, &in_left, &out, &out_left);
  return in_left == 0;
}

class TreeBuilder : public YAML::EventHandler {
 public:
  explicit TreeBuilder(const fs::path& file) : file_(std::make_shared<const fs::path>(file)) {}

  Position get_position(const YAML::Mark& mark) const { return {file_, mark.line + 1, mark.column + 1}; }
  Node take_root() { return std::move(top_); }

  void OnDocumentStart(const YAML::Mark& mark) override {
    if (std::exchange(started_, true)) {
      get_position(mark).fail("a second YAML document starts here", "a file holds one profile or one recipe");
    }
  }
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    add_node(make_node(Node::Kind::nothing, mark, "?", ""), anchor);
  }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& text) override {
    if (text.find('\0') != std::string::npos || !is_utf8(text)) {
      get_position(mark).fail("this is not UTF-8 text", "save the file as UTF-8");
    }
    add_node(make_node(Node::Kind::text, mark, tag, text), anchor);
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) {
      get_position(mark).fail("this alias is inside the value that it names", "move it out of that value");
    }
    count_copy(found->second, get_position(mark), open_.size());
    add_node(found->second, YAML::NullAnchor);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value) override {
    open_.push_back({make_node(Node::Kind::list, mark, tag, ""), anchor});
  }
  void OnSequenceEnd() override { close_collection(); }

  void OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value) override {
    open_.push_back({make_node(Node::Kind::map, mark, tag, ""), anchor});
  }
  void OnMapEnd() override {
    expand_merge_key(open_.back().node);
    close_collection();
  }

 private:
  struct OpenCollection {
    Node node;
    YAML::anchor_t anchor;
    Node key;  // Set until its value is parsed.
  };

  Node make_node(Node::Kind kind, const YAML::Mark& mark, const std::string& tag, const std::string& text) {
    Node node{.kind = kind, .text = text, .position = get_position(mark)};
    if (tag.size() > 1 && !tag.starts_with("tag:yaml.org,2002:")) {
      node.fail("the YAML tag '" + tag + "' is not supported", "put text that starts with '!' in quotes");
    }
    count_copy(node, node.position, open_.size());
    return node;
  }

  void count_copy(const Node& node, const Position& cause, size_t depth) {
    if (depth > max_depth) {
      cause.fail(fmt::format("this is nested more than {} levels deep", max_depth), "flatten it");
    }
    text_bytes_ += node.text.size() + node.key.size();
    if (++values_ > max_values || text_bytes_ > max_text_bytes) {
      cause.fail(fmt::format("with its aliases expanded, the file has more than {} values or {} MiB of text",
                             max_values, max_text_bytes >> 20),
                 "use fewer aliases of aliases");
    }
    for (const auto& child : node.children) count_copy(child, cause, depth + 1);
  }

  void close_collection() {
    OpenCollection last = std::move(open_.back());
    open_.pop_back();
    add_node(std::move(last.node), last.anchor);
  }

  void add_node(Node node, YAML::anchor_t anchor) {
    if (anchor != YAML::NullAnchor) {
      count_copy(node, node.position, 0);
      anchors_[anchor] = node;
    }
    if (open_.empty()) {
      top_ = std::move(node);
    } else if (OpenCollection& parent = open_.back(); parent.node.kind == Node::Kind::list) {
      parent.node.children.push_back(std::move(node));
    } else if (!parent.key) {
      check_key(node, parent.node);
      parent.key = std::move(node);
    } else {
      Node key = std::exchange(parent.key, {});
      // The parser puts an empty value at whatever follows it.
      if (!node) node.position = key.position;
      node.key = std::move(key.text);
      node.key_position = std::move(key.position);
      add_entry(parent.node, std::move(node));
    }
  }

  static void check_key(const Node& key, const Node& map) {
    if (key.kind != Node::Kind::text || key.text.empty()) {
      key.fail("a key must be text", "put a value that starts with '{' or '[' in quotes");
    }
    if (const Node* first = map.find(key.text)) {
      key.fail("duplicate key '" + key.text + "'",
               fmt::format("it is also on line {}; keep one of them", first->key_position.line));
    }
  }

  static void add_entry(Node& map, Node entry) {
    if (map.children.size() == max_keys) {
      entry.key_position.fail(fmt::format("this map has more than {} keys", max_keys), "use fewer");
    }
    map.children.push_back(std::move(entry));
  }

  static void expand_merge_key(Node& map) {
    Node* entry = map.find("<<");
    if (entry == nullptr) return;
    const std::vector<Node> merged_maps =
        entry->kind == Node::Kind::list ? entry->children : std::vector{*entry};
    map.erase("<<");
    for (const auto& merged_map : merged_maps) {
      if (merged_map.kind != Node::Kind::map)
        merged_map.fail("'<<' takes a map or a list of maps", "write '<<: *name'");
      for (const auto& child : merged_map.children) {
        if (map.find(child.key) == nullptr) add_entry(map, child);
      }
    }
  }

  std::shared_ptr<const fs::path> file_;
  std::vector<OpenCollection> open_;
  std::map<YAML::anchor_t, Node> anchors_;
  Node top_;
  bool started_ = false;
  size_t values_ = 0;
  size_t text_bytes_ = 0;
};

// yaml-cpp reports the unexpected token, which is seldom the cause.
[[noreturn]] void explain_syntax_error(const std::string& content, Position where, const std::string& what) {
  std::istringstream lines(content);
  std::string line;
  for (int number = 1; number <= where.line && std::getline(lines, line); ++number) {
    if (line.starts_with("```")) {
      Position{where.file, number, 1}.fail("a Markdown fence is not YAML", "remove the lines of backquotes");
    }
    if (const size_t colon = line.find(":\u00A0"); colon != std::string::npos) {
      Position{where.file, number, static_cast<int>(colon) + 2}.fail("this is a no-break space",
                                                                     "type an ordinary space");
    }
  }
  if (const size_t tab = line.find('\t'); tab < line.find_first_not_of(" \t")) {
    where.column = static_cast<int>(tab) + 1;
    where.fail("a tab indents this line", "YAML is indented with spaces");
  }
  if (what == YAML::ErrorMsg::EOF_IN_SCALAR) where.fail("the file ends inside quotes", "close the quote");
  where.fail("this is not valid YAML: " + what,
             contains(line, "${{")
                 ? "inside [ ] or { }, put text that has ${{ }} in quotes"
                 : "check the indentation and the brackets, and put text with ': ' in quotes");
}

std::string read_bounded(const Position& file_position) {
  std::string content;
  try {
    read_chunks(*file_position.file, [&](std::string_view chunk) {
      content += chunk;
      if (content.size() > max_file_bytes) {
        file_position.fail(fmt::format("the file is larger than {} KiB", max_file_bytes >> 10),
                           "keep long scripts in the source, and split the rest with 'extends'");
      }
    });
  } catch (const Error& error) {
    file_position.fail(error.what(), error.hint);
  }
  return content;
}

}  // namespace

Node read_yaml(const fs::path& file) {
  TreeBuilder builder(file);
  const Position start = builder.get_position({});
  std::string content = read_bounded(start);
  if (contains(content, "\r") && !contains(content, "\n")) {
    start.fail("the lines end in CR alone", "save the file with LF or CRLF");
  }
  // yaml-cpp overlooks an open quote if the last byte is a line break. UTF-16, with its zeros, is left alone.
  if (content.ends_with('\n') && content.find('\0') == std::string::npos) content += '#';
  try {
    std::istringstream stream(content);
    YAML::Parser parser(stream);
    while (parser.HandleNextDocument(builder)) {
    }
  } catch (const YAML::Exception& error) {
    explain_syntax_error(content, builder.get_position(error.mark), error.msg);
  }
  Node top = builder.take_root();
  if (!top) start.fail("the file is empty", "a profile or a recipe is a map of 'key: value' lines");
  if (top.kind != Node::Kind::map) top.fail("the file must be a map", "write 'key: value' lines");
  return top;
}

}  // namespace t4p::config
