description: Builds a wheel into dist/ with setup.py or any PEP 517 back end, from what is installed
inputs:
  settings: ""  # The back end's config settings: KEY=VALUE words, quoted as for a shell.
incremental: true
env:
  T4P_KEEP_SYMBOLS: 1
  T4P_NO_DEBUG_INFO: 1
files: [build_wheel.py]
run: $T4P_NATIVE_PYTHON python3 "$T4P_FILES/build_wheel.py" "${{ inputs.settings }}"
overrides:
  - when: {suite: [buster, bullseye]}
    packages:
      build: [python3-toml]
