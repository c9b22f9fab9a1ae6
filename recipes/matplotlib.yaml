name: matplotlib
description: Makes Matplotlib's source archive use the system's FreeType and Qhull, which it would download
maturity: tested
amend: true
packages:
  build: [libfreetype-dev, libqhull-dev]
steps:
  - uses: python-wheel
    with:
      settings: setup-args=-Dsystem-freetype=true setup-args=-Dsystem-qhull=true
