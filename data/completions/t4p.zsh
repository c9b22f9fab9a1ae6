#compdef t4p
_t4p() {
  local -a offers=(${(f)"$(t4p --complete "${(@)words[2,CURRENT]}" 2>/dev/null)"})
  offers=(${offers//:/\\:})
  offers=(${offers/$'\t'/:})
  _describe t4p offers || _files
}

# Loaded from fpath, or sourced.
if [[ $funcstack[1] = _t4p ]]; then _t4p "$@"; else compdef _t4p t4p; fi
