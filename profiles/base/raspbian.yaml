description: Raspbian, whose packages are built for ARMv6 with hard-float
extends: board.yaml
vars:
  mirror: http://raspbian.raspberrypi.com/raspbian/
  debian_mirror: ""  # For native tools and source packages. Empty: the host's own, or mmdebstrap's.
  # Debian ships no keyring for Raspbian, and trixie's apt refuses older copies of the key, signed with SHA-1.
  key_url: https://raw.githubusercontent.com/RPi-Distro/pi-gen/676ba8a7476bd5923e5b677473b11ba52b21c6bd/stage0/files/raspberrypi.gpg
  key_sha256: 9ad29b9be32bd8657509f556ceb0881186606da24062c3774fcce477101d5bdc
  key_fingerprint: A0DA38D0D76E8B5D638872819165938D90FDDD2E
system:
  mirror: ${{ debian_mirror }}
  debian:
    architecture: armhf
    archive_mirror: http://legacy.raspbian.org/raspbian/
    components: [main, contrib, non-free, rpi]
    key:
      url: ${{ key_url }}
      sha256: ${{ key_sha256 }}
      fingerprints: ["${{ key_fingerprint }}"]
