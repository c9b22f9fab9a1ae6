description: What every board that runs Debian or a derivative has in common
vars:
  mirror: ""  # Empty: the host's own Debian mirror, or mmdebstrap's.
system:
  debian:
    mirror: ${{ mirror }}
memory: 4G
recipes: [torch, torchvision]

# A wheel uses the board's own copy of these: a process can load only one, or it has to match the board's drivers
# and plug-ins.
never_bundle:
  # glibc
  - ld-linux*.so.*
  - libc.so.*
  - libm.so.*
  - libmvec.so.*
  - libdl.so.*
  - librt.so.*
  - libpthread.so.*
  - libutil.so.*
  - libresolv.so.*
  - libanl.so.*
  - libnsl.so.1
  - libnss_*.so.*
  - libBrokenLocale.so.*
  - libthread_db.so.*
  # GCC and Python
  - libstdc++.so.*
  - libgcc_s.so.*
  - libgomp.so.*
  - libatomic.so.*
  - libpython3*.so*
  # Graphics and compute drivers, and the libraries that they share with their callers
  - libGL.so*
  - libEGL*.so*
  - libGLX*.so*
  - libGLES*.so*
  - libOpenGL.so*
  - libGLdispatch.so*
  - libglapi.so*
  - libgbm.so*
  - libdrm*.so*
  - libvulkan*.so*
  - libOpenCL.so*
  - libva.so*
  - libva-*.so*
  - libvdpau.so*
  - libwayland-*.so*
  - libX11.so*
  - libX11-xcb.so*
  - libxcb.so*
  - libcuda.so*
  - libnvidia-*.so*
  # Sound
  - libasound.so*
  - libpulse*.so*
  - libpipewire-*.so*
  - libjack.so*
  # Cameras and other devices
  - libcamera*.so*
  - libv4l*.so*
  - libudev.so*
  - libsane.so*
  - libgphoto2*.so*
  - libibverbs.so*
  # The Raspberry Pi's VideoCore firmware
  - libbcm_host.so*
  - libbrcm*.so*
  - libmmal*.so*
  - libopenmaxil.so*
  - libvchiq_arm.so*
  - libvcos.so*
  - libvcsm.so*
  # Frameworks that load the system's plug-ins, which link the system's copy
  - libgst*-1.0.so*
  - libglib-2.0.so*
  - libgobject-2.0.so*
  - libgio-2.0.so*
  - libgmodule-2.0.so*
  - libgdk*.so*
  - libgtk-*.so*
  - libQt[56]*.so*
  - libpam.so*
  # The ROCm runtime, which has to match the kernel's driver
  - libamdhip64.so*
  - libamd_comgr.so*
  - libhiprtc*.so*
  - libhsa-runtime64.so*
  - libhsakmt.so*

# By name, so that a profile for another board can extend one of these without claiming to be a Raspberry Pi.
overrides:
  - when: {profile: [pizerow-py313, pizerow-py311, pizerow-py39, pizerow-armel-py311]}
    target:
      board:
        cpuinfo: "Hardware\t: BCM2835\nRevision\t: 9000c1\nModel\t\t: Raspberry Pi Zero W Rev 1.1\n"
        device_tree:
          model: Raspberry Pi Zero W Rev 1.1
          compatible: ["raspberrypi,model-zero-w", "brcm,bcm2835"]
  - when: {profile: [pi3-py313, pi3-py311, pi3-py39, pi3-py37, pi3-rpios32-py313, pi3-rpios64-py313]}
    target:
      board:
        cpuinfo: "Hardware\t: BCM2835\nRevision\t: a02082\nModel\t\t: Raspberry Pi 3 Model B Rev 1.2\n"
        device_tree:
          model: Raspberry Pi 3 Model B Rev 1.2
          compatible: ["raspberrypi,3-model-b", "brcm,bcm2837"]
  - when: {profile: [pi4-py313, pi4-tensorflow, pi4-tensorflow-debian, pi4-rpios32-py313, pi4-rpios64-py313]}
    target:
      board:
        cpuinfo: "Hardware\t: BCM2835\nRevision\t: c03111\nModel\t\t: Raspberry Pi 4 Model B Rev 1.1\n"
        device_tree:
          model: Raspberry Pi 4 Model B Rev 1.1
          compatible: ["raspberrypi,4-model-b", "brcm,bcm2711"]
  - when: {profile: [pi5-py313, pi5-rpios32-py313, pi5-rpios64-py313]}
    target:
      board:
        cpuinfo: "Revision\t: d04170\nModel\t\t: Raspberry Pi 5 Model B Rev 1.0\n"
        device_tree:
          model: Raspberry Pi 5 Model B Rev 1.0
          compatible: ["raspberrypi,5-model-b", "brcm,bcm2712"]
