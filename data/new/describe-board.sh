#!/bin/sh
# Describes this machine for `t4p new profile`. It only reads, and needs no root.

print_field() {
  printf '%s: "%s"\n' "$1" "$(printf %s "$2" | LC_ALL=C tr -cd 'A-Za-z0-9 ._:/()+~%-')"
}

# A 64-bit kernel reports different features to a 32-bit system's programs.
run_in_user_personality() {
  if [ "$(uname -m) $(getconf LONG_BIT)" = "aarch64 32" ]; then linux32 "$@"; else "$@"; fi
}

# One line for each archive: URL SUITE COMPONENT..., without the URL's credentials.
list_apt_sources() {
  # shellcheck disable=SC2016
  apt-get indextargets --no-release-info --format '$(REPO_URI) $(RELEASE) $(COMPONENT)' 'Created-By: Packages' |
    sed -e 's,//[^ ]*@,//,' -e 's/?[^ ]*//' -e '/[$](COMPONENT)/d' | sort -u |
    awk '{ components[$1 " " $2] = components[$1 " " $2] " " $3 }
         END { for (archive in components) print archive components[archive] }' | sort
}

print_report() {
  # shellcheck disable=SC1091
  . /etc/os-release
  cpuinfo=$(run_in_user_personality cat /proc/cpuinfo)
  print_field t4p_board_report 1
  print_field model "$({ tr -d '\0' </proc/device-tree/model; } 2>/dev/null || uname -m)"
  print_field arch "$(run_in_user_personality uname -m | sed 's/^armv8l$/armv7l/')"
  print_field cores "$(echo "$cpuinfo" | sed -n -e 's/^CPU implementer.*: //p' -e 's/^CPU part.*: //p' |
    paste -d: - - | sort -u | paste -s -d' ' -)"
  print_field features "$(echo "$cpuinfo" | sed -n -e 's/^Features.*: //p' -e 's/^flags.*: //p' | sed -n 1p)"
  print_field page_size "$(getconf PAGESIZE)"
  print_field name "$PRETTY_NAME"
  print_field system "$ID"
  print_field release "$VERSION_ID"
  print_field codename "$VERSION_CODENAME"
  print_field architecture "$(dpkg --print-architecture 2>/dev/null)"
  print_field python "$(/usr/bin/python3 -c 'import sys; print("%d.%d" % sys.version_info[:2])' 2>/dev/null)"
  list_apt_sources 2>/dev/null | nl | while read -r number source; do print_field "apt_source_$number" "$source"; done
  echo '# end of the report'
}

print_report </dev/null
