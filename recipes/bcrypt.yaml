name: bcrypt
version: "4.2.0"
description: Password hashing, in Rust; needs Debian 13
maturity: tested
source:
  debian: python-bcrypt
  suite: trixie
packages:
  build: [librust-base64-dev, librust-bcrypt-dev, librust-bcrypt-pbkdf-dev, librust-getrandom-dev, librust-pyo3-dev,
          librust-subtle-dev, python3-setuptools-rust]
waived_features: [sve]
test:
  - python: |
      import bcrypt

      hashed = bcrypt.hashpw(b"password", bcrypt.gensalt(4))
      assert bcrypt.checkpw(b"password", hashed) and not bcrypt.checkpw(b"other", hashed)
