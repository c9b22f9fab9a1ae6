name: CI
on: [push, pull_request]
permissions:
  contents: read
jobs:
  test:
    runs-on: ubuntu-24.04
    container:
      image: debian:12
      options: --privileged
      volumes: ["/mnt/t4p:/var/tmp"]  # A container's own root cannot hold overlays.
    steps:
      - run: chmod 1777 /var/tmp && apt-get update && apt-get install --yes bzip2 ca-certificates curl git
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - run: git config --global safe.directory "$PWD" && scripts/install-toolchain /opt/t4p-toolchain >>"$GITHUB_PATH"
      - name: Point clang at GCC 16's standard library
        run: |
          scripts/setup lint
          echo "--gcc-install-dir=$(dirname "$(c++ -print-libgcc-file-name)")" >/usr/lib/llvm-22/bin/clang++.cfg
      - run: .ci/run
