name: sympy
version: "1.13.3"
description: SymPy, for torch on releases whose own is too old
maturity: tested
needs: [mpmath]
source:
  debian: sympy
  suite: trixie
test:
  - python: from sympy import diff, sin, cos, Symbol; x = Symbol("x"); assert diff(sin(x), x) == cos(x)
