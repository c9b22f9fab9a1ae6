name: jellyfish
description: Rust with maturin
source: {debian: python-jellyfish}
packages:
  build: [cargo, librust-ahash-dev, librust-csv-dev, librust-pyo3-dev, librust-smallvec-dev,
          librust-unicode-normalization-dev, librust-unicode-segmentation-dev, python3-maturin]
test:
  - python: import jellyfish; assert jellyfish.levenshtein_distance("board", "beard") == 1
