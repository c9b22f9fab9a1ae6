name: typing-extensions
version: "4.13.2"
description: typing_extensions, for torch on releases whose own is too old
maturity: tested
source:
  debian: python-typing-extensions
  suite: trixie
steps:
  # Its own back end, flit 3.11, is newer than those releases'.
  - name: use-setuptools
    run: |
      rm pyproject.toml
      cat >setup.py <<END
      from setuptools import setup
      setup(name="typing_extensions", version="${{ version }}", package_dir={"": "src"},
            py_modules=["typing_extensions"], python_requires=">=3.8")
      END
  - uses: python-wheel
