#pragma once

#include <deque>

#include "t4p/util/strings.hpp"

namespace t4p::config {

// Follows just enough of bash's grammar to know how the end of the text read so far is quoted.
class ShellReader {
 public:
  void read(std::string_view code);

  // Whether `value` is literal text if it is inserted here unquoted.
  bool accepts_literal(const std::string& value) const;
  // The enclosing construct in which a variable cannot expand to literal text ("in arithmetic"), if any.
  std::string get_unsupported_context() const;
  std::string format_reference(const std::string& variable) const;

 private:
  enum class Context {
    commands,
    comment,
    single_quotes,
    escaping_quotes,  // $'...'
    double_quotes,
    backquotes,
    parameter,  // ${...}
    arithmetic,
    here_document,
    quoted_here_document,
  };
  struct Frame {
    Context context;
    int open_brackets = 0;
    int open_cases = 0;     // Their patterns end in a bracket that nothing opened.
    std::string delimiter;  // Of a here-document.
    bool strips_tabs = false;
  };

  // Each of these returns the number of characters consumed.
  size_t read_token(std::string_view code);
  size_t read_commands(std::string_view code);
  size_t read_quote(std::string_view code);
  size_t read_expansion(std::string_view code);
  size_t read_here_operator(std::string_view code);
  size_t read_here_document(std::string_view code);
  size_t push_context(Context context, size_t length);
  size_t pop_context_if(bool ended);

  void start_pending_document();
  bool follows_variable_name() const;

  std::vector<Frame> frames_{{Context::commands}};
  std::deque<Frame> pending_documents_;  // They start at the end of the line.
  std::string line_;
  bool escaped_ = false;
  bool in_delimiter_ = false;
};

}  // namespace t4p::config
