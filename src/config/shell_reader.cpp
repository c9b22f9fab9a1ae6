#include "shell_reader.hpp"

#include <algorithm>
#include <utility>

namespace t4p::config {
namespace {

constexpr std::string_view word_delimiters = " \t\n;&|()<>";
constexpr std::string_view name_characters =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";

bool ends_word(char character) {
  return word_delimiters.find(character) != std::string_view::npos;
}

}  // namespace

void ShellReader::read(std::string_view code) {
  while (!code.empty()) {
    in_delimiter_ = false;
    const size_t length = std::exchange(escaped_, false) ? 1 : read_token(code);
    if (code[0] == '\n') {
      line_.clear();
    } else {
      line_ += code.substr(0, length);
    }
    code.remove_prefix(length);
  }
}

size_t ShellReader::read_token(std::string_view code) {
  Frame& frame = frames_.back();
  const char character = code[0];
  switch (frame.context) {
    case Context::commands:
      return read_commands(code);
    case Context::comment:
      if (character != '\n') return 1;
      frames_.pop_back();
      return read_commands(code);
    case Context::single_quotes:
      return pop_context_if(character == '\'');
    case Context::escaping_quotes:
    case Context::backquotes:
      escaped_ = character == '\\';
      return pop_context_if(character == (frame.context == Context::backquotes ? '`' : '\''));
    case Context::double_quotes:
      return character == '"' ? pop_context_if(true) : read_expansion(code);
    case Context::parameter:
      if (character == '"') return push_context(Context::double_quotes, 1);
      return character == '}' ? pop_context_if(true) : read_expansion(code);
    case Context::arithmetic:
      if (character == '(' || character == '[') ++frame.open_brackets;
      return character == ')' || character == ']' ? pop_context_if(--frame.open_brackets == 0)
                                                  : read_expansion(code);
    case Context::here_document:
    case Context::quoted_here_document:
      return read_here_document(code);
  }
  return 1;
}

size_t ShellReader::read_commands(std::string_view code) {
  Frame& frame = frames_.back();
  if (line_.empty() || ends_word(line_.back())) {
    if (code[0] == '#') return push_context(Context::comment, 1);
    if (code.starts_with("case ")) ++frame.open_cases;
    if (code.starts_with("esac") && frame.open_cases > 0) --frame.open_cases;
  }
  if (code.starts_with("<<<")) return 3;
  if (code.starts_with("<<")) return read_here_operator(code);
  if (code.starts_with("((")) return push_context(Context::arithmetic, 1);
  if (code[0] == '(') ++frame.open_brackets;
  if (code[0] == ')') {
    if (frame.open_brackets == 0) return pop_context_if(frame.open_cases == 0 && frames_.size() > 1);
    --frame.open_brackets;
  }
  if (code[0] == '\n') start_pending_document();
  return read_quote(code);
}

size_t ShellReader::read_quote(std::string_view code) {
  if (code.starts_with("$'")) return push_context(Context::escaping_quotes, 2);
  if (code[0] == '\'') return push_context(Context::single_quotes, 1);
  if (code[0] == '"') return push_context(Context::double_quotes, 1);
  return read_expansion(code);
}

size_t ShellReader::read_expansion(std::string_view code) {
  if (code.starts_with("$((") || code.starts_with("$[")) return push_context(Context::arithmetic, 2);
  if (code.starts_with("$(")) return push_context(Context::commands, 2);
  if (code.starts_with("${")) return push_context(Context::parameter, 2);
  if (code[0] == '`') return push_context(Context::backquotes, 1);
  escaped_ = code[0] == '\\';
  return 1;
}

size_t ShellReader::read_here_operator(std::string_view code) {
  Frame document{.context = Context::here_document, .strips_tabs = code.starts_with("<<-")};
  size_t end = std::min(code.find_first_not_of(" \t", document.strips_tabs ? 3 : 2), code.size());
  for (bool quoted = false; end < code.size() && (quoted || !ends_word(code[end])); ++end) {
    if (code[end] == '\'' || code[end] == '"' || code[end] == '\\') {
      document.context = Context::quoted_here_document;
      quoted ^= code[end] != '\\';
    } else {
      document.delimiter += code[end];
    }
  }
  in_delimiter_ = end == code.size();
  pending_documents_.push_back(document);
  return end;
}

size_t ShellReader::read_here_document(std::string_view code) {
  const Frame& frame = frames_.back();
  if (code[0] != '\n') return frame.context == Context::here_document ? read_expansion(code) : 1;
  if (frame.strips_tabs) line_.erase(0, line_.find_first_not_of('\t'));
  if (line_ == frame.delimiter) {
    frames_.pop_back();
    start_pending_document();
  }
  return 1;
}

void ShellReader::start_pending_document() {
  if (pending_documents_.empty()) return;
  frames_.push_back(pending_documents_.front());
  pending_documents_.pop_front();
}

size_t ShellReader::push_context(Context context, size_t length) {
  frames_.push_back({.context = context, .open_brackets = context == Context::arithmetic ? 1 : 0});
  return length;
}

size_t ShellReader::pop_context_if(bool ended) {
  if (ended) frames_.pop_back();
  return 1;
}

bool ShellReader::follows_variable_name() const {
  const Context context = frames_.back().context;
  if (context == Context::single_quotes || context == Context::quoted_here_document) return false;
  const size_t last = line_.find_last_not_of(name_characters);
  return last != std::string::npos && line_[last] == '$';
}

bool ShellReader::accepts_literal(const std::string& value) const {
  if (shell_quote(value) != value || escaped_ || in_delimiter_ || follows_variable_name()) return false;
  // A value must not form part of a here-document's delimiter line.
  const std::string& delimiter = frames_.back().delimiter;
  return !delimiter.starts_with(trim(line_) + value);
}

std::string ShellReader::get_unsupported_context() const {
  if (escaped_) return "after a backslash";
  if (in_delimiter_) return "in the delimiter of a here-document";
  for (auto frame = frames_.rbegin(); frame != frames_.rend(); ++frame) {
    if (frame->context == Context::quoted_here_document)
      return "in a here-document whose delimiter is quoted";
    if (frame->context == Context::arithmetic) return "in arithmetic";
    if (frame->context == Context::backquotes) return "in backquotes";
    if (frame->context == Context::parameter) return "inside ${...}";
  }
  return {};
}

std::string ShellReader::format_reference(const std::string& variable) const {
  const std::string expansion = "${" + variable + "}";
  switch (frames_.back().context) {
    case Context::commands:
      return "\"" + expansion + "\"";
    case Context::single_quotes:
      return "'\"" + expansion + "\"'";
    case Context::escaping_quotes:
      return "'\"" + expansion + "\"$'";
    default:
      return "${" + variable + "}";
  }
}

}  // namespace t4p::config
