extends: tensorflow.yaml
version: "2.4.1"
vars:
  sha256: f681331f8fc0800883761c7709d13cda11942d4ad5ff9f44ad855e9dc78387e0
packages:
  pip_run:
    - absl-py~=0.10
    - astunparse~=1.6.3
    - flatbuffers~=1.12.0
    - gast==0.3.3
    - google_pasta~=0.2
    - grpcio<2
    - h5py
    - keras_preprocessing==1.1.2
    - numpy==1.19.5
    - opt_einsum~=3.3.0
    - protobuf<3.20
    - six~=1.15.0
    - tensorboard~=2.4.0
    - tensorflow_estimator~=2.4.0
    - termcolor
    - typing_extensions~=3.7.4
    - wheel~=0.35
    - wrapt<1.15
