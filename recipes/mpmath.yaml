name: mpmath
version: "1.3.0"
description: mpmath, for SymPy on releases whose own tells pip no version
maturity: tested
source:
  debian: mpmath
  suite: trixie
test:
  - python: import mpmath; assert mpmath.nstr(mpmath.pi, 6) == "3.14159"
