name: rpds-py
version: "0.21.0"
description: Persistent data structures, in Rust; needs Debian 13
maturity: tested
source:
  debian: rpds-py
  suite: trixie
packages:
  build: [cargo, librust-archery-dev, librust-pyo3-dev, librust-rpds-dev, python3-maturin]
waived_features: [sve]
test:
  - python: |
      from rpds import HashTrieMap

      first = HashTrieMap({"a": 1})
      assert dict(first.insert("b", 2)) == {"a": 1, "b": 2} and dict(first) == {"a": 1}
