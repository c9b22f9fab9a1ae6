"""A HIP extension from Debian's hipcc, in two variants, as a wheel and as an Arch package."""

from support import Project

KERNELS = """
    #include <hip/hip_runtime.h>
    __global__ void twice(float* values) { values[threadIdx.x] *= 2; }
    extern "C" void launch(float* values) { twice<<<1, 64>>>(values); }
    extern "C" long vector_bytes() {
      typedef int Eight __attribute__((vector_size(32)));
      volatile Eight numbers = {1};
      numbers = numbers * numbers;
    #ifdef __AVX2__
      return 32 * numbers[0];
    #else
      return 16 * numbers[0];
    #endif
    }
    """

COMPILE = """
    mkdir -p demo/lib demo/include/demo demo/include/pybind11 demo/share/cmake/Demo
    touch demo/include/demo/demo.h demo/include/pybind11/copy.h demo/share/cmake/Demo/DemoConfig.cmake
    gpus="${{ gpus }}"
    hipcc -O1 -fPIC -shared --offload-arch="${gpus//;/,}" kernels.hip -o demo/lib/libkernels.so
    """

SETUP = """
    from setuptools import Extension, setup
    setup(name="demo", version="1.0", packages=["demo"],
          package_data={"demo": ["lib/*", "include/*/*", "share/*/*/*"]},
          ext_modules=[Extension("demo.core", ["core.c"], libraries=["kernels"], library_dirs=["demo/lib"],
                                 runtime_library_dirs=["$ORIGIN/lib"])])
    """

INSTALL = """
    pacman --upgrade --noconfirm ./*.pkg.tar.zst 2>&1 | grep -o 'unable to satisfy dependency .rocm>=3.' || :
    pacman --upgrade --noconfirm --assume-installed rocm=5 ./*.pkg.tar.zst >/dev/null
    pacman --query --info | grep -E '^(Name|Version|Provides|Depends On|Conflicts With) ' | tr -s ' '
    pacman --query --check --check | tail -1 | grep -o '0 altered files'
    ls /usr/include/demo/demo.h /usr/lib/cmake/Demo/DemoConfig.cmake /usr/share/licenses/python-demo-*/LICENSE
    test ! -e /usr/include/pybind11
    readlink /usr/lib/python3/dist-packages/demo/{include,lib/libkernels.so}
    /usr/bin/python3 -c 'import demo; print(demo.answer())'
    """


def test_hip_extension_in_two_variants(directory, store):
    rocm = Project(directory, store, "rocm-py313")
    rocm.use_profile(vars={"gfx": "gfx906 gfx1030"}, target={"required_features": ["hip"]})
    rocm.extension("return vector_bytes();", "long vector_bytes(void);", name="core")
    for name, text in {"kernels.hip": KERNELS, "setup.py": SETUP, "LICENSE": "-",
                       "demo/__init__.py": "from .core import answer"}.items():
        rocm.write(f"src/{name}", text)
    package = {"name": "python-demo-${{ variant }}", "depends": "rocm>=3", "provides": "python-demo demo",
               "conflicts": "python-demo", "expose": "demo", "without": "usr/include/pybind11"}
    rocm.recipe(
        version="1.0", artifacts=["dist/*"], packages={"run": ["pacman-package-manager"]},
        variants={"plain": {},
                  "haswell": {"from": "hipcc", "target": {"cpu": "x86-64-v3", "cflags": ["-march=haswell"]}}},
        steps=[{"name": "prepare", "run": "true"}, {"name": "hipcc", "run": COMPILE},
               {"uses": "python-wheel"}, {"uses": "arch-package", "with": package}],
        test=[{"run": INSTALL}])

    result = rocm.build()
    assert [step for step in result.ran if "prepare" in step or "hipcc" in step] == [
        "demo/prepare", "demo/hipcc:plain", "demo/hipcc:haswell"]
    for variant, answer in ("plain", "16"), ("haswell", "32"):
        assert "GPU code for gfx1030, gfx906; it uses hip" in result.steps[f"demo/audit:{variant}"]["note"]
        assert result.log(f"demo/test:{variant}")[-13:] == [
            "unable to satisfy dependency 'rocm>=3'", f"Name : python-demo-{variant}", "Version : 1.0-1",
            "Provides : python-demo demo", "Depends On : rocm>=3", "Conflicts With : python-demo",
            "0 altered files", "/usr/include/demo/demo.h", "/usr/lib/cmake/Demo/DemoConfig.cmake",
            f"/usr/share/licenses/python-demo-{variant}/LICENSE",
            "/usr/include", "/usr/lib/libkernels.so", answer]
        assert sorted(file.name for file in (rocm.dist / variant).iterdir()) == [
            "demo-1.0-cp313-cp313-linux_x86_64.whl", "demo-1.0-cp313-cp313-linux_x86_64.whl.manifest.json",
            f"python-demo-{variant}-1.0-1-x86_64.pkg.tar.zst"]

    plain, haswell = (next((rocm.dist / variant).glob("*.whl")) for variant in ("plain", "haswell"))
    assert rocm.run_with_profile("audit", plain, "--json").json["wheels"][0]["gpus"] == ["gfx1030", "gfx906"]
    refusal = rocm.run_with_profile("audit", plain, "--set", "gfx=gfx906,gfx1030,gfx90a", code=4).out
    assert "1 of its 1 HIP object(s) have no code for gfx90a" in refusal
    rocm.use_profile(target={"cpu": "x86-64"})
    rocm.run_with_profile("audit", plain)
    assert "needs AVX" in rocm.run_with_profile("audit", haswell, code=4).out
