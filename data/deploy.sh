#!/bin/bash
# The board's side of `t4p deploy`: deploy.sh FUNCTION LINK [ARGUMENT...]. LINK points to the current virtual
# environment. That and the wheels are in LINK.t4p. t4p defines install_isolated.
set -e -o pipefail
shopt -s nullglob
cd
link=$(realpath --no-symlinks --canonicalize-missing -- "${2#\~/}")
state=$link.t4p

fail() {
  echo "t4p: error: $*"
  exit 1
}

# Checks the board against the profile: PYTHON MULTIARCH SUITE FEATURES. Prints the hashes of its wheels.
prepare() {
  local python multiarch suite features missing=() feature
  read -r python multiarch < <(python3 -c 'import sys, sysconfig
print("%d.%d" % sys.version_info[:2], sysconfig.get_config_var("MULTIARCH") or "")') || fail "the board has no python3"
  [ "$python" = "$1" ] || fail "the board has Python $python, and the profile $1"
  [ "${multiarch:-$2}" = "$2" ] || fail "the board's system is $multiarch, and the profile's $2"
  suite=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release | tr -d '"')
  [ "${3:-$suite}" = "$suite" ] || fail "the board runs the release '$suite', and the profile $3"
  # A 64-bit kernel reports other features to a 32-bit system's programs.
  features=$(</proc/cpuinfo)
  if [ "$(uname -m) $(getconf LONG_BIT)" = "aarch64 32" ]; then features=$(linux32 cat /proc/cpuinfo); fi
  for feature in $4; do
    grep -qE "^(Features|flags).* $feature( |$)" <<<"$features" || missing+=("$feature")
  done
  [ ${#missing[@]} = 0 ] || fail "the board's CPU lacks these features of the profile's: ${missing[*]}"
  [ ! -e "$link" ] || [[ $(readlink "$link") == "$state"/* ]] ||
    fail "$link exists, and t4p did not make it; move it away, or name another with --venv"
  mkdir -p "$state/wheels"
  cd "$state/wheels"
  for wheel in *.whl; do echo "t4p: has $(sha256sum "$wheel")"; done
}

# Reads one file from standard input.
receive() {
  cat >"$state/wheels/.$1.part"
  mv -- "$state/wheels/.$1.part" "$state/wheels/$1"
}

# IMPORT_SCRIPT PACKAGES_HINT
install() {
  local current file
  exec 9>"$state/lock"
  flock 9
  current=$(readlink "$link" || true)
  cd "$state/wheels"
  if [ -n "$current" ] && cmp -s requirements.txt "$current/requirements.txt"; then return; fi
  environment=$(mktemp -d "$state/venv-XXXXXX")
  trap 'rm -rf "$environment"' EXIT
  chmod 755 "$environment"
  install_isolated "$environment" --disable-pip-version-check --require-hashes --requirement requirements.txt
  (cd "$environment" && bin/python -c "$1") || fail "the import failed$2"
  cp requirements.txt "$environment"
  ln -sfn "$environment" "$state/link"
  trap - EXIT
  mv -T "$state/link" "$link"
  # The previous one stays, for programs that still run from it.
  for file in "$state"/venv-*; do [ "$file" = "$environment" ] || [ "$file" = "$current" ] || rm -rf "$file"; done
  for file in *.whl; do grep -qF "# $file" requirements.txt || rm -- "$file"; done
}

"$1" "${@:3}"
