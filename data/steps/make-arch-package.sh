#!/bin/bash
# arch-package.yaml describes the variables. makepkg itself refuses to run as root.
set -e -o pipefail
shopt -s nullglob dotglob
top=$PWD

fail() {
  echo "error: $1" >&2
  exit 1
}

# One on each line.
words() {
  tr -s '[:space:]' '\n' <<<"$1" | sed '/^$/d'
}

# The package looks for its libraries and headers in its own directory, so links lead back from there.
expose() {
  local found=(usr/lib*/python*/*-packages/"$1") library
  [ -d "${found[0]}" ] || fail "\`expose\` names $1, which no wheel holds"
  local directory=${found[0]}
  if [ -d "$directory/share/cmake" ]; then
    mkdir -p usr/lib/cmake
    mv "$directory"/share/cmake/* usr/lib/cmake
  fi
  if [ -d "$directory/include" ]; then
    mkdir -p usr/include
    mv "$directory"/include/* usr/include
    rmdir "$directory/include"
    ln -s /usr/include "$directory/include"
  fi
  for library in "$directory"/lib/*.so*; do
    mv "$library" usr/lib
    ln -s "/usr/lib/${library##*/}" "$library"
  done
}

[[ $PACKAGE_NAME =~ ^[a-z0-9@_+][a-z0-9@._+-]*$ ]] || fail "pacman does not take the name '$PACKAGE_NAME'"
[[ $PACKAGE_VERSION =~ ^[A-Za-z0-9._+~:]+-[0-9.]+$ ]] || fail "pacman does not take the version '$PACKAGE_VERSION'"

mkdir -p dist pkg
for wheel in dist/*.whl; do
  DEB_PYTHON_INSTALL_LAYOUT=deb python3 -m pip install --no-index --no-deps --ignore-installed --no-warn-script-location \
    --root=pkg --prefix=/usr "$wheel"
done
for license in LICEN[CS]E* COPYING*; do
  [ ! -f "$license" ] || install -D --mode=644 --target-directory="pkg/usr/share/licenses/$PACKAGE_NAME" "$license"
done
cd pkg
words "$PACKAGE_EXPOSE" | while read -r name; do expose "$name"; done
words "$PACKAGE_WITHOUT" | while read -r path; do rm -rf "./$path"; done
contents=(*)
[ ${#contents[@]} -gt 0 ] || fail "there is nothing to package: no wheel in dist/, and no file in pkg/"

machine=$(uname -m)
machine=${machine/%l/h}
size=$(du --summarize --bytes | cut -f1)
{
  printf '%s = %s\n' pkgname "$PACKAGE_NAME" pkgbase "$PACKAGE_NAME" pkgver "$PACKAGE_VERSION" \
    pkgdesc "${PACKAGE_DESCRIPTION//$'\n'/ }" url "${PACKAGE_URL//$'\n'/}" builddate "$SOURCE_DATE_EPOCH" \
    packager t4p size "$size" arch "$machine"
  words "$PACKAGE_LICENSE" | sed 's/^/license = /'
  words "$PACKAGE_CONFLICTS" | sed 's/^/conflict = /'
  words "$PACKAGE_PROVIDES" | sed 's/^/provides = /'
  words "$PACKAGE_DEPENDS" | sed 's/^/depend = /'
} >.PKGINFO

find . -exec touch --no-dereference --date="@$SOURCE_DATE_EPOCH" {} +
archive() {
  find . -mindepth 1 -printf '%P\0' | LC_ALL=C sort -z | bsdtar --create --no-recursion --null --files-from=- --uid=0 --gid=0 "$@"
}
archive --format=mtree --options='!all,use-set,type,uid,gid,mode,time,size,sha256,link' --file=- | gzip --no-name >"$top/.MTREE"
mv "$top/.MTREE" .
touch --date="@$SOURCE_DATE_EPOCH" .MTREE
archive --zstd --no-xattrs --file="$top/dist/$PACKAGE_NAME-$PACKAGE_VERSION-$machine.pkg.tar.zst"
