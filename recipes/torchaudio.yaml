name: torchaudio
version: "2.6.0"
description: torchaudio, with SoX for files and effects, and without FFmpeg
maturity: tested
needs: [torch]
source:
  debian: pytorch-audio
  suite: trixie
memory_per_job: 2G
packages:
  build: [cmake, libprotobuf-dev, libsox-dev, ninja-build, pkg-config, protobuf-compiler]
  run: [libsox-fmt-base]
never_bundle: [libsox.so*]  # Its file formats are plug-ins, which link the board's copy.
env:
  BUILD_VERSION: ${{ version }}
  PYTORCH_VERSION: "2.6.0"  # The wheel then requires exactly the torch that it was compiled against.
  USE_FFMPEG: 0
test:
  - python: |
      import torch
      import torchaudio
      from torchaudio import functional

      tone = torch.sin(torch.arange(8000) * 2 * torch.pi * 1000 / 8000)[None] / 2
      torchaudio.save("tone.flac", tone, 8000, backend="sox")
      loaded, rate = torchaudio.load("tone.flac", backend="sox")
      assert rate == 8000 and torch.allclose(loaded, tone, atol=1e-4)
      assert torchaudio.transforms.Spectrogram(400)(functional.resample(tone, 8000, 4000)).mean(2).argmax() == 100

      # This recursion is in the C++ extension.
      impulse = torch.tensor([1.0, 0, 0, 0])
      response = functional.lfilter(impulse, torch.tensor([1, -0.5]), torch.tensor([1.0, 0]))
      assert torch.allclose(response, torch.tensor([1, 0.5, 0.25, 0.125]))
overrides:
  - when: {suite: trixie}
    packages:
      build: [pybind11-dev]
