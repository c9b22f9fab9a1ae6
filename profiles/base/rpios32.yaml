description: 32-bit Raspberry Pi OS, which is Raspbian with Raspberry Pi's own archive
extends: raspbian.yaml
vars:
  rpi_mirror: http://archive.raspberrypi.com/debian/
  rpi_key_url: https://raw.githubusercontent.com/RPi-Distro/pi-gen/5fe4c02bcf884fbb8fa994c7ec17a37658fb5a9b/stage0/00-configure-apt/files/raspberrypi-archive-keyring.pgp
  rpi_key_fingerprint: CF8A1AF502A2AA2D763BAE7E82B129927FA3303E
system:
  debian:
    repositories:
      - name: raspberrypi
        url: ${{ rpi_mirror }}
        key:
          url: ${{ rpi_key_url }}
          fingerprints: ["${{ rpi_key_fingerprint }}"]
