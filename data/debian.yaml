# The releases that t4p can bootstrap, with Debian's newest last. A suite of Debian is signed by its own keys and by an
# adjacent release's archive key.
suites:
  noble:
    distribution: ubuntu
    python: "3.12"
    keyring: keys/ubuntu.gpg
    fingerprints:
      - F6ECB3762474EDA9D21B7022871920D1991BC93C  # Ubuntu archive, 2018
  buster:
    python: "3.7"
    keyring: keys/debian-buster.gpg
    fingerprints:
      - 80D15823B7FD1561F9F7BCDDDC30D7C23CBBABEE  # buster archive
      - 6D33866EDD8FFA41C0143AEDDCC9EFBF77E11517  # buster release
      - 1F89983E0081FDE018F3CC9673A4F27B8DD47936  # bullseye archive
  bullseye:
    python: "3.9"
    keyring: keys/debian-bullseye.gpg
    fingerprints:
      - 1F89983E0081FDE018F3CC9673A4F27B8DD47936  # bullseye archive
      - A4285295FC7B1A81600062A9605C66F00D6C9793  # bullseye release
      - B8B80B5B623EAB6AD8775C45B7C5D7D6350947F8  # bookworm archive
  bookworm:
    python: "3.11"
    keyring: keys/debian-bookworm.gpg
    fingerprints:
      - B8B80B5B623EAB6AD8775C45B7C5D7D6350947F8  # bookworm archive
      - 4D64FEC119C2029067D6E791F8D2585B8783D481  # bookworm release
      - 04B54C3CDCA79751B16BC6B5225629DF75B188BD  # trixie archive
  trixie:
    python: "3.13"
    keyring: keys/debian-trixie.gpg
    fingerprints:
      - B8B80B5B623EAB6AD8775C45B7C5D7D6350947F8  # bookworm archive
      - 04B54C3CDCA79751B16BC6B5225629DF75B188BD  # trixie archive
      - 41587F7DB8C774BCCF131416762F67A0B2C39DE4  # trixie release

# Other distributions. Their roots get Debian's cross compilers, and no other native tools.
distributions:
  ubuntu:
    components: [main, universe]
    archive_mirror: http://old-releases.ubuntu.com/ubuntu
    mirrors:
      amd64: http://archive.ubuntu.com/ubuntu
      arm64: http://ports.ubuntu.com/ubuntu-ports
      armhf: http://ports.ubuntu.com/ubuntu-ports

# Where retired releases go.
archive_mirror: http://archive.debian.org/debian

# With a time at its end, this is the archive as it was then.
snapshots: https://snapshot.debian.org/archive/debian/

architectures:
  armel: {multiarch: arm-linux-gnueabi, arches: [armv6l, armv7l]}
  armhf: {multiarch: arm-linux-gnueabihf, arches: [armv6l, armv7l]}
  arm64: {multiarch: aarch64-linux-gnu, arches: [aarch64]}
  amd64: {multiarch: x86_64-linux-gnu, arches: [x86_64]}
