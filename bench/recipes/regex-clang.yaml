name: regex-clang
extends: regex.yaml
packages:
  build: [clang]
env: {CC: clang}
