name: torchvision
version: "0.21.0"
description: torchvision, with JPEG, PNG and WebP decoders
maturity: tested
needs: [torch]
source:
  debian: pytorch-vision
  suite: trixie
memory_per_job: 2G
packages:
  build: [libjpeg-dev, libpng-dev, libwebp-dev, ninja-build, python3-pkg-resources]
  run: [python3-numpy, python3-pil]
env:
  BUILD_VERSION: ${{ version }}
  PYTORCH_VERSION: "2.6.0"  # The wheel then requires exactly the torch that it was compiled against.
  TORCHVISION_USE_FFMPEG: 0
  TORCHVISION_USE_VIDEO_CODEC: 0
test:
  - python: |
      import torch
      from torchvision import io, models, ops

      red = torch.zeros(3, 64, 64, dtype=torch.uint8)
      red[0] = 200
      image = io.decode_jpeg(io.encode_jpeg(red))
      assert (image.int() - red).abs().max() < 8
      assert torch.equal(io.decode_png(io.encode_png(red)), red)

      boxes = torch.tensor([[0, 0, 10, 10], [1, 1, 10, 10], [20, 20, 30, 30.0]])
      assert ops.nms(boxes, torch.tensor([0.9, 0.8, 0.7]), 0.5).tolist() == [0, 2]

      with torch.no_grad():
          scores = models.resnet18().eval()(image[None] / 255)
      assert scores.shape == (1, 1000) and scores.isfinite().all() and scores.std() > 0
overrides:
  - when: {suite: trixie}
    packages:
      build: [pybind11-dev]
