#!/bin/bash
# apt.sh describes the verbs.
set -e -o pipefail
verb=$1
shift
# Arch supports no partial upgrade.
install=(pacman --config pacman.conf --sync --sysupgrade --needed --noconfirm --noprogressbar)

configure() {
  printf '%s\n' '[options]' 'Architecture = auto' 'SigLevel = Required DatabaseOptional' \
    "DBPath = $PWD/database" "CacheDir = $PWD" "GPGDir = $PWD/keys" "LogFile = $PWD/log"
  if [ -s repositories ]; then
    while read -r name url _; do printf '%s\n' "[$name]" "Server = $url"; done <repositories
  else
    for name in $(pacman-conf --repo-list); do
      echo "[$name]"
      pacman-conf --repo "$name" --verbose Server
    done
  fi
}

trust_keys() {
  local keys=(pacman-key --config pacman.conf --gpgdir "$PWD/keys")
  local date
  # A dated archive was signed with keys that may have expired since, so it is verified as of that day's end.
  date=$(sed -nE 's|.*/repos/([0-9]{4})/([0-9]{2})/([0-9]{2})/.*|\1\2\3|p' pacman.conf | sort | tail -n 1)
  mkdir -p keys
  [ -z "$date" ] || echo "faked-system-time ${date}T235959!" >>keys/gpg.conf
  "${keys[@]}" --init
  # Or pacman would ask key servers for any key that it lacks.
  echo disable-dirmngr >>keys/gpg.conf
  "${keys[@]}" --populate || true # A root may have no keys of its own.
  shopt -s nullglob
  for file in *.asc; do
    "${keys[@]}" --add "$file"
    gpg --homedir keys --with-colons --show-keys "$file" | sed -n '/^pub/{n;p}' | cut -d: -f10 |
      xargs "${keys[@]}" --lsign-key
  done
}

case $verb in
  missing) pacman --deptest "$@" || [ $? = 127 ] ;;
  fetch)
    mkdir -p database /var/lib/pacman/local
    ln -s /var/lib/pacman/local database/local
    configure >pacman.conf
    trust_keys
    "${install[@]}" --refresh --downloadonly "$@"
    ;;
  install) "${install[@]}" "$@" ;;
  owners)
    declare -A versions
    while read -r name version; do versions[$name]=$version; done < <(pacman --query)
    pacman --query --list | sed -n '/\.so/p' | while read -r name path; do echo "$name ${versions[$name]} $path"; done
    ;;
esac
