# shellcheck shell=bash
_t4p() {
  # Not COMP_WORDS, which is also split at @ and :. Bash replaces only the last of those parts, $2.
  local words
  read -ra words <<<"${COMP_LINE:0:COMP_POINT}."
  local typed=${words[-1]%.}
  mapfile -t COMPREPLY < <(t4p --complete "${words[@]:1:${#words[@]}-2}" "$typed" 2>/dev/null | cut -f1)
  COMPREPLY=("${COMPREPLY[@]#"${typed%"$2"}"}")
}

complete -o default -F _t4p t4p
