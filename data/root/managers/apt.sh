#!/bin/bash
# One of the package managers of imported roots. Each is called in /.t4p/in with a verb, and then packages' names:
#   missing  prints those that are not installed
#   fetch    downloads them into this directory. It has the network, and runs no package's scripts.
#   install  installs what was fetched, with no network
#   owners   prints "PACKAGE VERSION PATH" for each shared library. For apt, t4p reads dpkg's files itself.
# `repositories` has a line "NAME URL SUITE COMPONENT..." for each that replaces the root's own, and NAME.asc its key.
set -e -o pipefail
verb=$1
shift
case $verb in
  missing)
    hash apt-get
    for name; do
      state=$(dpkg-query --show --showformat '${db:Status-Status}=${Version}' "${name%%=*}" 2>/dev/null || true)
      [[ $state == installed=* && ($name != *=* || ${state#*=} == "${name#*=}") ]] || echo "$name"
    done
    ;;
  fetch)
    mkdir -p lists/partial partial
    options=(-o "Dir::State::Lists=$PWD/lists" -o "Dir::Cache::archives=$PWD" -o Dir::Cache::pkgcache=
      -o Dir::Cache::srcpkgcache= -o APT::Sandbox::User=root -o APT::Update::Error-Mode=any -o Acquire::Retries=3
      -o APT::Get::AllowUnauthenticated=false -o Acquire::AllowInsecureRepositories=false
      ${SSL_CERT_FILE:+-o "Acquire::https::CAInfo=$SSL_CERT_FILE"})
    while read -r name location; do
      key=
      [ ! -e "$name.asc" ] || key="[signed-by=$PWD/$name.asc]"
      echo "deb $key $location"
    done <repositories >sources.list
    [ ! -s sources.list ] || options+=(-o "Dir::Etc::SourceList=$PWD/sources.list" -o Dir::Etc::SourceParts=-)
    apt-get "${options[@]}" update
    apt-get "${options[@]}" install --yes --no-install-recommends --download-only "$@"
    ;;
  install)
    # There is no file if an installed package provides the name.
    if compgen -G '*.deb' >/dev/null; then bash /.t4p/data/install-packages.sh more; fi
    ;;
esac
