description: Builds Bazel targets. Bazel and its JVM run natively; the compiler is the root's, or its native tool.
inputs:
  targets: //...  # Separated by spaces, like the next.
  options: ""
  binary: ""      # A release of Bazel for the host, below the source directory. Empty: Debian's.
packages:
  host: [libstdc++6, zlib1g]
incremental: true
files: [run-bazel.sh]
fetch: bash "$T4P_FILES/run-bazel.sh" fetch "${{ inputs.binary }}" "${{ inputs.options }}" "${{ inputs.targets }}"
run: bash "$T4P_FILES/run-bazel.sh" build "${{ inputs.binary }}" "${{ inputs.options }}" "${{ inputs.targets }}"
overrides:
  - when: {inputs.binary: ""}
    packages:
      host: [bazel-bootstrap, openssl]
