name: markupsafe
description: setuptools, one small C file
source: {debian: markupsafe}
test:
  - python: from markupsafe import _speedups, escape; assert escape("<") == "&lt;"
