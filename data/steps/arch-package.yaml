description: Makes a package for pacman, in dist/, of the wheels there and of what earlier steps put into pkg/
inputs:
  name: ${{ name }}
  version: ${{ version }}
  release: "1"
  description: ""
  url: ""
  license: ""
  depends: ""   # Separated by spaces, like all that follow.
  provides: ""
  conflicts: ""
  expose: ""    # Python packages whose include, lib and share/cmake go to the system's directories.
  without: ""   # Paths to leave out.
files: [make-arch-package.sh]
env:
  PACKAGE_NAME: ${{ inputs.name }}
  PACKAGE_VERSION: ${{ inputs.version }}-${{ inputs.release }}
  PACKAGE_DESCRIPTION: ${{ inputs.description }}
  PACKAGE_URL: ${{ inputs.url }}
  PACKAGE_LICENSE: ${{ inputs.license }}
  PACKAGE_DEPENDS: ${{ inputs.depends }}
  PACKAGE_PROVIDES: ${{ inputs.provides }}
  PACKAGE_CONFLICTS: ${{ inputs.conflicts }}
  PACKAGE_EXPOSE: ${{ inputs.expose }}
  PACKAGE_WITHOUT: ${{ inputs.without }}
run: bash "$T4P_FILES/make-arch-package.sh"
overrides:
  - when: {manager: apt}
    packages:
      build: [libarchive-tools]
  - when: {manager: [dnf, yum]}
    packages:
      build: [bsdtar]
