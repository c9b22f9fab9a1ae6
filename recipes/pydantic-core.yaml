name: pydantic-core
version: "2.27.2"
description: Pydantic's validators, in Rust; needs Debian 13
maturity: tested
source:
  debian: pydantic-core
  suite: trixie
packages:
  build: [cargo, librust-ahash-dev, librust-base64-dev, librust-enum-dispatch-dev, librust-hex-dev, librust-idna-dev,
          librust-jiter+python-dev, librust-num-bigint-dev, librust-pyo3-dev, librust-python3-dll-a-dev,
          librust-regex-dev, librust-serde-dev, librust-serde-json-dev, librust-smallvec-dev, librust-speedate-dev,
          librust-strum-dev, librust-strum-macros-dev, librust-url-dev, librust-uuid-dev, python3-maturin,
          python3-typing-extensions]
memory_per_job: 2G
test:
  - python: |
      from pydantic_core import SchemaValidator, ValidationError, core_schema

      validator = SchemaValidator(core_schema.list_schema(core_schema.int_schema(ge=0)))
      assert validator.validate_json('[1, "2", 4294967296]') == [1, 2, 2 ** 32]
      try:
          validator.validate_python([-1])
      except ValidationError as error:
          assert error.errors()[0]["type"] == "greater_than_equal"
      else:
          raise AssertionError("-1 was accepted")
