extends: torchvision.yaml
version: "0.16.2"
description: torchvision from git, the pair of torch@2.1.2
needs: [torch@2.1.2]
source:
  git: https://github.com/pytorch/vision.git
  tag: v${{ version }}
  commit: c6f39778e636ec40a69bdbc74386818c57a65af3
packages:
  build: [libjpeg-dev, libpng-dev, ninja-build, python3-pkg-resources]
  run: [python3-numpy, python3-pil, python3-requests]
env:
  PYTORCH_VERSION: "2.1.2"
