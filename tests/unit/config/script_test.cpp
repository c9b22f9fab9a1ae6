#include "t4p/util/process.hpp"
#include "workspace.hpp"

namespace t4p::config {
namespace {

// A recipe whose one step starts on line 4, column 5. Each @ is a reference to the variable v.
std::string make_step_recipe(const std::string& code) {
  std::string text = "vars: {v: ''}\nsteps:\n- run: |\n    ";
  for (const char character : code) {
    text += character == '@' ? "${{ v }}" : character == '\n' ? "\n    " : std::string(1, character);
  }
  return text;
}

std::string run_script(const Script& script) {
  Strings argv{"env"};
  for (const auto& [name, value] : script.env) argv.push_back(name + "=" + value);
  append(argv, {"bash", "-ec", script.text});
  return capture_output(argv);
}

TEST_CASE_METHOD(Workspace, "a value reaches a real shell as literal text in every quoting context") {
  const std::string value =
      GENERATE("plain-1.0", "", "END", "two  words *", "'\"\\ $(echo a) `echo b` $HOME; #", "a\nEND\necho b");
  settings = {{"v", value}};
  const std::string one = "<" + value + ">";
  const std::vector<std::pair<std::string, std::string>> cases{
      {"printf '<%s>' @", one},
      {"printf '<%s>' \"@\" '@' $'@'", one + one + one},
      {"printf '<%s>' \"it's @\" 'a \"@' \\\"@", "<it's " + value + "><a \"" + value + "><\"" + value + ">"},
      {"printf %s \"$(printf '<%s>' @ \"@\")\"", one + one},
      {"printf %s \"$(case a in a) printf '<%s>' @;; esac)\"", one},
      {"# it's @\nprintf '<%s>' @ a#'@'", one + "<a#" + value + ">"},
      {"x=1; printf '<%s>' $x@", "<1" + value + ">"},
      {": $((1 << 2)) ${#x} <<< a\nprintf '<%s>' @", one},
      {"cat <<END\n@\nit's \"@\"\nEND\nprintf '<%s>' @", value + "\nit's \"" + value + "\"\n" + one},
      {": <<'A' <<-B\n'\nA\n\"\n\tB\nprintf '<%s>' @", one},
  };
  for (const auto& [code, expected] : cases) {
    CAPTURE(code, value);
    CHECK(run_script(load_recipe(make_step_recipe(code)).steps.at(0).run) == expected);
  }
}

TEST_CASE_METHOD(Workspace, "a plain word is written into the text") {
  settings = {{"v", "12"}};
  const Script script = load_recipe(make_step_recipe("echo $((@ + 1))")).steps.at(0).run;
  CHECK(script.text == "echo $((12 + 1))\n");
  CHECK(script.env.empty());
}

TEST_CASE_METHOD(Workspace, "other values are refused where they cannot stay text") {
  settings = {{"v", "it's"}};
  expect_recipe_errors({
      {make_step_recipe("cat <<'END'\n@\nEND"), "5:5", "delimiter is quoted", "plain word"},
      {make_step_recipe("cat <<@"), "4:11", "in the delimiter", "plain word"},
      {make_step_recipe("echo $((@))"), "4:13", "in arithmetic", "plain word"},
      {make_step_recipe("echo `a @`"), "4:13", "in backquotes", "plain word"},
      {make_step_recipe("echo ${a:@}"), "4:14", "inside ${...}", "plain word"},
      {make_step_recipe("echo \\@"), "4:11", "after a backslash", "plain word"},
      {"vars: {v: ''}\ntest:\n- python: print('${{ v }}')", "3:18", "could end a Python string",
       "'run' test"},
  });
}

TEST_CASE_METHOD(Workspace, "Python tests accept values without special characters") {
  const Recipe recipe = load_recipe("vars: {v: a b}\ntest:\n- python: print('${{ v }}')");
  CHECK(recipe.tests.at(0).script.text == "print('a b')");
}

}  // namespace
}  // namespace t4p::config
