name: tflite-runtime
version: "2.14.1"
description: TensorFlow Lite's interpreter, with ruy's NEON kernels and without XNNPACK; needs Debian 13
maturity: tested
source:
  - url: https://snapshot.debian.org/file/94bfee3774ef7729528c554e484870df42508e32/tensorflow_2.14.1+dfsg.orig.tar.xz
    sha256: 9dfff0627def4e999f66a80d0fb57fd0651d12d525dcd67d6c24f1e9bca72b93
    debian_pool: main/t/tensorflow
  - url: https://snapshot.debian.org/file/e6ac75432d6d70ddffe85454befdc524dd74bdc3/oourafft_1.0.orig.tar.gz
    sha256: 5f4dabc2ae21e1f537425d58a49cdca1c49ea11db0d6271e2a4b27e9697548eb
    debian_pool: main/o/oourafft
    into: third_party/ooura
  - {debian: ruy, suite: trixie, into: third_party/ruy}  # Debian's armhf library has no NEON kernels.
memory_per_job: 1.5G
packages:
  build: [cmake, flatbuffers-compiler-dev, libabsl-dev, libcpuinfo-dev, libeigen3-dev, libfarmhash-dev, libflatbuffers-dev,
          libgemmlowp-dev, libpthreadpool-dev, ninja-build, pybind11-dev, python3-numpy]
  run: [python3-numpy]
env:
  PACKAGE_VERSION: ${{ version }}
  PROJECT_NAME: tflite_runtime
patches:
  - file: patches/tflite-system-libraries.patch
steps:
  - name: compile
    incremental: true
    run: |
      includes="-I/usr/include/python${{ python }} -I/usr/include/gemmlowp"
      includes+=" -I$(python3 -c 'import numpy; print(numpy.get_include())')"
      cmake -S tensorflow/lite -B build -G Ninja -DCMAKE_CXX_FLAGS="$includes" -DCMAKE_FIND_PACKAGE_PREFER_CONFIG=ON \
        -DSYSTEM_PTHREADPOOL=ON -DTFLITE_ENABLE_RUY=ON -DTFLITE_ENABLE_XNNPACK=OFF
      cmake --build build --target _pywrap_tensorflow_interpreter_wrapper
  - name: package
    run: |
      mkdir -p wheel/tflite_runtime
      cp LICENSE wheel
      cp tensorflow/lite/tools/pip_package/setup_with_binary.py wheel/setup.py
      cp build/_pywrap*.so tensorflow/lite/python/{interpreter,metrics/metrics_{interface,portable}}.py wheel/tflite_runtime
      echo '__version__ = "${{ version }}"' >wheel/tflite_runtime/__init__.py
  - uses: python-wheel
    directory: wheel
test:
  - python: |
      import base64
      import zlib

      import numpy as np
      from tflite_runtime.interpreter import Interpreter

      # Two networks whose weights are inputs: a convolution, a dense layer and a softmax in float32, and a convolution
      # in int8, with the scales 1/64 for its inputs and 1/4 for its output.
      interpreter = Interpreter(num_threads=2, model_content=zlib.decompress(base64.b64decode("""
          eNqFUztOAzEQnd2Y/cAqSpFiQ01BQRGBhIIUARVKQUlBmQALiviKDRIlBQfgABQUVIiSQ3AADpEDUEaYN/YYzIKCo2fvjt++Gb9xciLa2dpe
          IapTkxQllCHSwBtRDdhVhBjRJtbA7BAYjtkw7AtsbANdADSDMfDA2vK+qrXGEixgyiW2aGJBwLoOs5I3Jps3JR51mpd8MXLXTYzSEJPTy0wo
          Akth5nGzEZiI1Z0Rnfy3ThJ4GlzX40Rr901NYrxqUy/7REYlFp84RVtqsf40TCXMsHX9PKPTI3kPBZGcP67sVf2YA26x0QMWgAmIr8ADcA00
          gWdw+pJr1nqfLmHqSmzyoXVTngP6Hvb5Zt3FI4GS3IfFYHR1WZQdPO9Z3ZB128LZ0VN119z5WXNvOChXlome/qjvfrpOV3k+1jyPjovLs+Kk
          Q7ZPiYll331Keaf31SfbHXfr/8sXSA8SycdnGJ4OjgqI5qg3Ed3Qu3PMKffP4RjONoVzcn40HIHTF07u1eL3IPF6wJXdVTRZ707Wg+KsLLC+
          CCfz7p8S/1njrZKz6mv05av1TNm/jdGr1ur7M+P88faU+dn9tuf52N6BVgvTu9yHVHoUe/n4U/72Ewt0clA=
          """)))
      interpreter.allocate_tensors()
      random, inputs = np.random.default_rng(0), {}
      for tensor in interpreter.get_input_details():
          values = random.uniform(-1, 1, tensor["shape"]) * (0.5 if tensor["dtype"] == np.float32 else 127)
          inputs[tensor["name"]] = values.astype(tensor["dtype"]).astype(float)
          interpreter.set_tensor(tensor["index"], values.astype(tensor["dtype"]))
      interpreter.invoke()
      scores, features8 = (interpreter.get_tensor(tensor["index"]) for tensor in interpreter.get_output_details())

      def convolve(image, kernel, bias):
          windows = np.lib.stride_tricks.sliding_window_view(inputs[image], (3, 3), (1, 2))
          return np.maximum(np.einsum("nyxcij,oijc->nyxo", windows, inputs[kernel]) + inputs[bias], 0)

      powers = np.exp(inputs["dense"] @ convolve("image", "kernel", "bias").ravel())
      assert np.allclose(scores[0], powers / powers.sum(), atol=1e-5)
      expected = convolve("image8", "kernel8", "bias32") * 4 / 64**2
      assert expected.max() > 20 and np.abs(features8 - expected).max() <= 1
