name: cryptography
version: "43.0.0"
description: Cryptographic primitives in Rust, with OpenSSL bundled; needs Debian 13
maturity: tested
source:
  debian: python-cryptography
  suite: trixie
packages:
  build: [cargo, librust-asn1-0.20-dev, librust-cc-dev, librust-cfg-if-dev, librust-foreign-types-0.3-dev,
          librust-foreign-types-shared-0.1-dev, librust-once-cell-dev, librust-openssl-dev, librust-openssl-sys-dev,
          librust-pem-dev, librust-pyo3-dev, librust-self-cell-dev, libssl-dev, python3-cffi, python3-maturin]
  run: [python3-cffi-backend]
test:
  - python: |
      from cryptography.hazmat.primitives import hashes
      from cryptography.hazmat.primitives.asymmetric import ed25519
      from cryptography.hazmat.primitives.ciphers.aead import AESGCM

      digest = hashes.Hash(hashes.SHA256())
      digest.update(b"abc")
      assert digest.finalize().hex().startswith("ba7816bf8f01cfea")
      cipher = AESGCM(bytes(32))
      assert cipher.decrypt(bytes(12), cipher.encrypt(bytes(12), b"text", None), None) == b"text"
      key = ed25519.Ed25519PrivateKey.generate()
      key.public_key().verify(key.sign(b"text"), b"text")
