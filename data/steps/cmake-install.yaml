description: Builds a CMake project as shared libraries, and installs it for the recipes that need this one
inputs:
  options: ""  # For cmake, separated by spaces.
packages:
  build: [cmake, ninja-build]
incremental: true
run: |
  read -ra options <<<"${{ inputs.options }}"
  cmake -S . -B build/t4p -G Ninja -DCMAKE_BUILD_TYPE=Release -DBUILD_SHARED_LIBS=ON "${options[@]}"
  cmake --build build/t4p
  DESTDIR=$T4P_STAGE cmake --install build/t4p
