name: pyyaml
version: "6.0.2"
description: PyYAML, with its fast libyaml binding
maturity: tested
source:
  debian: pyyaml
  suite: trixie
packages:
  build: [cython3, libyaml-dev]
env:
  PYYAML_FORCE_CYTHON: 1
  PYYAML_FORCE_LIBYAML: 1
waived_features: [sve]  # It has no loops worth vectorising.
test:
  - python: |
      import yaml

      data = {"board": ["pi", 3, 1.2]}
      assert yaml.load(yaml.dump(data, Dumper=yaml.CSafeDumper), yaml.CSafeLoader) == data
