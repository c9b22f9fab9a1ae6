description: Fujitsu FX700 or FX1000 on Debian 13 (trixie), with 512-bit SVE and 64K pages
maturity: tested
extends: base/board.yaml
target:
  arch: aarch64
  cpu: a64fx
  cflags: [-mcpu=a64fx]
  page_size: 64K
  required_features: [sve]
system:
  debian:
    suite: trixie
    architecture: arm64
recipes: [torch]
