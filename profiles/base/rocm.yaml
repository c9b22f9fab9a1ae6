description: What every x86-64 machine with an AMD GPU has in common
extends: board.yaml
vars:
  gfx: gfx906 gfx908 gfx90a gfx1030
target:
  arch: x86_64
  cpu: host
  gpus: ${{ gfx }}
