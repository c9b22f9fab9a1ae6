extends: pytorch.yaml
description: What every version of PyTorch for ROCm has in common
memory_per_job: 4G
env:
  PYTORCH_ROCM_ARCH: ${{ gpus }}
  ROCM_PATH: /opt/rocm
  USE_DISTRIBUTED: 1
  USE_MKLDNN: 1
  USE_ROCM: 1
# These load kernels and tables from ROCm's own directories.
never_bundle: [libMIOpen.so*, libhip*.so*, librccl.so*, libroc*.so*]
