name: regex
description: setuptools, two large C files
source: {debian: python-regex}
test:
  - python: import regex; assert regex.findall(r"\p{Lu}", "aÉb") == ["É"]
