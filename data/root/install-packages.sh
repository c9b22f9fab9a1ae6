#!/bin/bash
# Installs the verified packages in /.t4p/in. With "bootstrap", the root has only been unpacked so far.
set -e -o pipefail
export DEBIAN_FRONTEND=noninteractive DEBCONF_NONINTERACTIVE_SEEN=true
if [ "$1" = bootstrap ]; then
  printf '#!/bin/sh\nexit 101\n' >/usr/sbin/policy-rc.d
  chmod +x /usr/sbin/policy-rc.d
  dpkg --install --force-depends --force-unsafe-io /.t4p/in/base-passwd_*.deb
  dpkg --install --force-depends --force-unsafe-io --skip-same-version /.t4p/in/*.deb
  exit
fi
# Found in its own directory, a package is not hashed again under emulation.
mkdir /dev/shm/archives
ln -s /.t4p/in/*.deb /dev/shm/archives
apt-get install --yes --no-install-recommends -o APT::Sandbox::User=root -o Dpkg::Use-Pty=0 -o DPkg::Path="$PATH" \
  -o Dir::Cache::pkgcache= -o Dir::Cache::srcpkgcache= -o DPkg::Options::=--force-unsafe-io \
  -o Dir::Cache::archives=/dev/shm/archives --config-file <(echo '#clear DPkg::Pre-Install-Pkgs;') /.t4p/in/*.deb
# In place of py3compile, which would run under emulation. Some packages hold files that do not compile.
if [ -d /usr/lib/python3/dist-packages ]; then
  t4p-host-python -m compileall -qq -j "$T4P_JOBS" -x '/tests?/' --invalidation-mode timestamp \
    /usr/lib/python3/dist-packages /usr/lib/python3.*/ || true
fi
