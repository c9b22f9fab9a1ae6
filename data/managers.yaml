# Package managers.
#   script    in root/managers
#   install   what users type on the board
#   run       what every root gets: Python and pip
#   build     what a build root gets too
#   purl      the type of its packages in an SBOM
#   database  where the host keeps its list of installed packages

apt:
  script: apt.sh
  purl: deb
  install: apt install --no-install-recommends
  run: [python3, python3-pip]
  build: [g++, gcc, make, patch, python3-dev, python3-setuptools, python3-wheel]
  database: /var/lib/dpkg
dnf: &dnf
  script: dnf.sh
  purl: rpm
  install: dnf install
  run: [python3, python3-pip]
  build: [gcc, gcc-c++, make, patch, python3-devel, python3-setuptools, python3-wheel]
  database: /var/lib/rpm
yum:
  <<: *dnf
  install: yum install
pacman:
  script: pacman.sh
  purl: alpm
  install: pacman -S --needed
  run: [python, python-pip]
  build: [gcc, make, patch, python-setuptools, python-wheel]
  database: /var/lib/pacman
