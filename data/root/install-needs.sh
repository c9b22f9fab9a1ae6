#!/bin/bash
# Installs into the build root what the needed recipes made: staged files, and wheels.
set -e -o pipefail
shopt -s nullglob
for stage in /.t4p/stages/*; do
  tar -C "$stage" -c . | tar -C / -x --keep-directory-symlink --no-overwrite-dir
done
ldconfig
wheels=(/.t4p/in/*.whl)
if [ ${#wheels[@]} -gt 0 ]; then
  PIP_BREAK_SYSTEM_PACKAGES=1 ${T4P_NATIVE_PYTHON-} python3 -m pip install --no-index --no-deps --no-compile \
    --ignore-installed "${wheels[@]}"
  t4p-host-python -m compileall -qq -j "$T4P_JOBS" -x '/tests?/' --invalidation-mode timestamp \
    /usr/local/lib/python3.*/ || true
fi
