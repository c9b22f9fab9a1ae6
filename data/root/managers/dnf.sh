#!/bin/bash
# dnf, or the program in $MANAGER. apt.sh describes the verbs.
set -e -o pipefail
verb=$1
shift
install=("${MANAGER:-dnf}" install --assumeyes "--setopt=cachedir=$PWD/cache" --setopt=keepcache=1
  --setopt=gpgcheck=1 '--setopt=*.gpgcheck=1' '--setopt=*.skip_if_unavailable=0')
if [ "${MANAGER:-dnf}" = dnf ]; then
  install+=("--setopt=logdir=$PWD/logs" --setopt=install_weak_deps=0)
else
  install+=("--setopt=logfile=$PWD/log" --setopt=skip_missing_names_on_install=0)
fi
[ ! -s repositories ] || install+=("--setopt=reposdir=$PWD")
case $verb in
  missing)
    hash rpm "${install[0]}"
    for name; do rpm --query --quiet --whatprovides "$name" || echo "$name"; done
    ;;
  fetch)
    while read -r name url _; do
      keys=(/etc/pki/rpm-gpg/*)
      [ ! -e "$name.asc" ] || keys=("$PWD/$name.asc")
      printf '%s\n' "[$name]" "name=$name" "baseurl=$url" "gpgkey=${keys[*]/#/file://}"
    done <repositories >t4p.repo
    "${install[@]}" ${SSL_CERT_FILE:+"--setopt=sslcacert=$SSL_CERT_FILE"} --downloadonly "$@"
    ;;
  install) "${install[@]}" --cacheonly "$@" ;;
  owners)
    rpm --query --all --queryformat '[%{=NAME} %{=VERSION}-%{=RELEASE} %{FILENAMES}\n]' | sed -n '/\.so/p'
    ;;
esac
