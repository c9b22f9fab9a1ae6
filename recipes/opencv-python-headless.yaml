name: opencv-python-headless
version: "4.10.0.84"  # The release on PyPI that has OpenCV 4.10.0.
description: OpenCV's cv2 with dnn and V4L2 cameras, without windows and FFmpeg; needs Debian 13
maturity: tested
source:
  debian: opencv
  suite: trixie
memory_per_job: 1.5G
packages:
  build: [cmake, libjpeg-dev, libpng-dev, libprotobuf-dev, libtiff-dev, libwebp-dev, ninja-build, protobuf-compiler,
          python3-numpy, zlib1g-dev]
  run: [python3-numpy]
steps:
  - name: compile
    incremental: true
    env: {T4P_NO_DEBUG_INFO: 1}
    # Debian's source has no 3rdparty/, so all that would come from there is off or the system's.
    run: |
      cmake -S . -B build -G Ninja -DCMAKE_BUILD_TYPE=Release -DCMAKE_INSTALL_PREFIX="$PWD/wheel" \
        -DBUILD_{SHARED_LIBS,PERF_TESTS,PROTOBUF,TESTS,opencv_apps,opencv_gapi}=OFF \
        -DWITH_{ADE,CAROTENE,FFMPEG,FLATBUFFERS,GSTREAMER,GTK,IPP,ITT,JASPER,LAPACK,OPENCL,OPENEXR,OPENJPEG}=OFF \
        -DPROTOBUF_UPDATE_FILES=ON -DBUILD_INFO_SKIP_TIMESTAMP=ON -DCPU_BASELINE=DETECT -DCPU_DISPATCH= \
        -DPYTHON3_EXECUTABLE=/usr/bin/python3 -DOPENCV_PYTHON_INSTALL_PATH=.
      cmake --build build
      cmake --install build --component python
  - name: package
    directory: wheel
    # The layout of the wheel on PyPI: the extension beside its loader, and the cascades in cv2.data.
    run: |
      mv cv2/python-3*/* cv2
      echo 'PYTHON_EXTENSIONS_PATHS = [LOADER_DIR] + PYTHON_EXTENSIONS_PATHS' >cv2/config-${{ python }}.py
      : >cv2/config.py
      mkdir cv2/data
      cp ../data/haarcascades/*.xml cv2/data
      printf 'import os\n\nhaarcascades = os.path.join(os.path.dirname(__file__), "")\n' >cv2/data/__init__.py
      cp ../LICENSE .
      cat >setup.py <<END
      from setuptools import Distribution, find_namespace_packages, setup
      class BinaryDistribution(Distribution):
          def has_ext_modules(self): return True
      setup(name="${{ name }}", version="${{ version }}", install_requires=["numpy"], distclass=BinaryDistribution,
            packages=find_namespace_packages(include=["cv2*"]), package_data={"": ["*"]})
      END
  - uses: python-wheel
    directory: wheel
test:
  - python: |
      import cv2
      import numpy as np

      image = np.zeros((64, 64, 3), np.uint8)
      cv2.rectangle(image, (10, 20), (39, 49), (0, 0, 255), cv2.FILLED)
      assert np.array_equal(cv2.imdecode(cv2.imencode(".png", image)[1], cv2.IMREAD_COLOR), image)
      assert np.abs(cv2.imdecode(cv2.imencode(".jpg", image)[1], cv2.IMREAD_COLOR) - image.astype(int)).mean() < 3
      contours, _ = cv2.findContours(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
      assert [cv2.boundingRect(contour) for contour in contours] == [(10, 20, 30, 30)]

      values = np.random.default_rng(0).random((32, 32), np.float32)
      windows = np.lib.stride_tricks.sliding_window_view(values, (3, 3))
      assert np.allclose(cv2.blur(values, (3, 3))[1:-1, 1:-1], windows.mean((2, 3)), atol=1e-5)

      net = cv2.dnn.readNetFromCaffe(np.frombuffer(b"""
          input: "x" input_shape {dim: [1, 1, 32, 32]}
          layer {name: "y" type: "Pooling" bottom: "x" top: "y" pooling_param {pool: MAX kernel_size: 3}}""", np.uint8))
      net.setInput(values[None, None])
      assert np.array_equal(net.forward()[0, 0], windows.max((2, 3)))
      assert not cv2.CascadeClassifier(cv2.data.haarcascades + "haarcascade_frontalface_default.xml").empty()
