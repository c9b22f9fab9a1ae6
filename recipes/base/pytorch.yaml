description: What every version of PyTorch for the CPU has in common
memory_per_job: 2G
disk: 2G
vars:
  lapack: "yes"
env:
  BLAS: OpenBLAS
  BUILD_TEST: 0
  PYTORCH_BUILD_NUMBER: 1
  PYTORCH_BUILD_VERSION: ${{ version }}
  USE_CUDA: 0
  USE_DISTRIBUTED: 0
  USE_FBGEMM: 0
  USE_MKLDNN: 0
  USE_NNPACK: 0
  USE_NUMA: 0
  USE_ROCM: 0
test:
  - python: |
      import torch
      from torch import nn

      torch.manual_seed(0)
      labels = torch.arange(32) % 2
      images = torch.randn(32, 1, 8, 8) + labels.view(-1, 1, 1, 1)
      net = nn.Sequential(nn.Conv2d(1, 4, 3), nn.ReLU(), nn.MaxPool2d(2), nn.Flatten(), nn.Linear(36, 2))
      optimiser = torch.optim.SGD(net.parameters(), lr=0.1)
      losses = []
      for _ in range(30):
          optimiser.zero_grad()
          loss = nn.functional.cross_entropy(net(images), labels)
          loss.backward()
          optimiser.step()
          losses.append(loss.item())
      print(f"loss fell from {losses[0]:.3f} to {losses[-1]:.3f}")
      assert losses[-1] < losses[0] / 2

      torch.save(net.state_dict(), "net.pt")
      assert all(torch.equal(value, net.state_dict()[name]) for name, value in torch.load("net.pt").items())
  - when: {lapack: "yes"}
    python: |
      import numpy
      import torch

      matrix = numpy.array([[4.0, 1.0], [2.0, 3.0]])
      assert numpy.allclose(torch.inverse(torch.from_numpy(matrix)).numpy(), numpy.linalg.inv(matrix))
  - when: {arch: [armv7l, aarch64], not: {architecture: armel}}
    python: |
      import torch
      from torch import nn

      torch.manual_seed(0)
      torch.backends.quantized.engine = "qnnpack"
      images = torch.quantize_per_tensor(torch.rand(1, 8, 12, 12), 1 / 255, 0, torch.quint8)
      weight = torch.quantize_per_tensor(torch.randn(16, 8, 3, 3) / 8, 1 / 256, 0, torch.qint8)
      convolution = nn.quantized.Conv2d(8, 16, 3)
      convolution.set_weight_bias(weight, torch.zeros(16))
      convolution.scale, convolution.zero_point = 1 / 32, 128
      expected = torch.conv2d(images.dequantize(), weight.dequantize())
      error = (convolution(images).dequantize() - expected).abs().max().item()
      print(f"the quantized convolution differs by {error:.4f}, with a step of {convolution.scale}")
      assert error <= convolution.scale

      if not torch.__version__.startswith("1.3."):  # These operators exist only with XNNPACK.
          packed = torch.ops.prepacked.conv2d_clamp_prepack(weight.dequantize(), None, [1, 1], [0, 0], [1, 1], 1)
          assert torch.allclose(torch.ops.prepacked.conv2d_clamp_run(images.dequantize(), packed), expected, atol=1e-4)
  - when: {cpu: a64fx, not: {suite: [bullseye, bookworm]}}
    python: |
      import numpy
      import torch
      from torch import nn

      # Not torch's generator, whose numbers change with its version.
      table = numpy.random.RandomState(0).standard_normal(65521).astype("float32")

      def noise(*shape):
          return torch.from_numpy(numpy.resize(numpy.roll(table, sum(shape)), shape))

      def layer(inputs, outputs, size, stride=1, gain=1.0):
          convolution = nn.Conv2d(1, 1, size, stride, size // 2, bias=False)
          convolution.weight.data = noise(outputs, inputs, size, size) * (2 / inputs / size**2) ** 0.5
          norm = nn.BatchNorm2d(outputs)
          norm.weight.data *= gain
          return nn.Sequential(convolution, norm)

      class Bottleneck(nn.Module):
          def __init__(self, inputs, width, stride):
              super().__init__()
              self.path = nn.Sequential(layer(inputs, width, 1), nn.ReLU(), layer(width, width, 3, stride), nn.ReLU(),
                                        layer(width, 4 * width, 1, gain=0.1))
              self.shortcut = nn.Identity() if inputs == 4 * width else layer(inputs, 4 * width, 1, stride)

          def forward(self, values):
              return torch.relu(self.path(values) + self.shortcut(values))

      parts, inputs = [layer(3, 64, 7, 2), nn.ReLU(), nn.MaxPool2d(3, 2, 1)], 64
      for width, count in (64, 3), (128, 4), (256, 6), (512, 3):
          for index in range(count):
              parts.append(Bottleneck(inputs, width, 2 if index == 0 and width > 64 else 1))
              inputs = 4 * width
      head = nn.Linear(1, 1)
      head.weight.data, head.bias.data = noise(1000, 2048) / 100, torch.zeros(1000)
      resnet50 = nn.Sequential(*parts, nn.AdaptiveAvgPool2d(1), nn.Flatten(), head)
      assert sum(values.numel() for values in resnet50.parameters()) == 25557032

      images, labels = noise(2, 3, 64, 64), torch.tensor([3, 7])
      loss = nn.functional.cross_entropy(resnet50(images), labels)
      loss.backward()
      torch.optim.SGD(resnet50.parameters(), lr=0.001).step()
      with torch.no_grad():
          scores = resnet50.eval()(images)
      slopes = [part.weight.grad.double().norm().item() for part in (parts[0][0], head)]
      results = [loss.item(), *slopes, scores[0, 3].item(), scores[1, 7].item(), scores.std().item()]
      print("ResNet-50:", results)
      # From this code in float64, on Debian's torch 1.13 for x86-64.
      reference = [6.972940, 3.632277, 16.228178, -0.024535, -0.811078, 0.712253]
      assert numpy.allclose(results, reference, rtol=1e-3, atol=1e-4)

      # Such a tensor goes through oneDNN or fails.
      kernel = noise(64, 3, 7, 7)
      by_onednn = torch.conv2d(images.to_mkldnn(), kernel).to_dense()
      assert torch.allclose(by_onednn.double(), torch.conv2d(images.double(), kernel.double()), atol=1e-3)
