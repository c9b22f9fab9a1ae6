"""Native compilers for roots that are not Debian's, on substitutes made from Debian's packages."""

import shutil
import subprocess

import pytest
import raspbian
from archive import Archive, run
from crates import SAMPLE_MAIN, SAMPLE_SCRIPT, publish_sample_crates, write_cargo_project
from registry import Registry
from support import ANSWERS, AS_STORE_OWNER, ROOT_LAYERS

TOOLSET = "opt/rh/gcc-toolset-12/root"
HOST_TRIPLE, TARGET_TRIPLE = "x86_64-unknown-linux-gnu", "aarch64-unknown-linux-gnu"


def list_emulated_programs(result, step):
    return [program["name"] for program in result.steps[step]["programs"] if program["emulated"]]


@pytest.fixture
def registry(directory, certificate):
    (directory / "registry").mkdir()
    running = Registry(directory / "registry", certificate)
    yield running
    running.process.kill()


def test_a_toolset_under_opt_rh_is_replaced_by_another_release_of_its_gcc(pi4, registry, certificate):
    """The image has Debian 13's GCC 12.4 in manylinux's layout, and the replacement is Debian 12's 12.2."""
    pi4.script(f"""
        mkdir -p /{TOOLSET}/usr/{{bin,include/c++,lib/gcc/aarch64-linux-gnu}}
        cd /{TOOLSET}/usr
        for name in gcc g++; do cp /usr/bin/.t4p-aarch64-linux-gnu-$name-12 bin/$name; done
        cp -rL /usr/lib/gcc/aarch64-linux-gnu/12 lib/gcc/aarch64-linux-gnu
        cp -r /usr/include/c++/12 include/c++
        cp -r /usr/include/aarch64-linux-gnu/c++/12/* include/c++/12
        echo 'int given(void) {{ return 42; }}' | gcc -fPIC -c -x c - -o /tmp/given.o
        ar rcs lib/libgiven.a /tmp/given.o
        """, packages={"build": ["g++-12"]})
    layers, file = [], registry.directory / "layer"
    for layer in pi4.layers(pi4.build(), *ROOT_LAYERS, "demo/packages", "demo/script"):
        run(*AS_STORE_OWNER, "tar", "--create", "--file", file, "--directory", layer, ".")
        layers.append(registry.add_blob(file, "layer.v1.tar"))
    digest = registry.push("toolset:1", layers, [f"PATH=/{TOOLSET}/usr/bin:/usr/bin:/usr/sbin"])

    pi4.env["SSL_CERT_FILE"] = str(certificate)
    pi4.use_profile(target={"python": "3.13"}, system={
        "image": f"{registry.address}/toolset:1@{digest}", "compiler_suite": "bookworm"})
    pi4.extension("return given();", "int given(void);", extension="libraries=['given']")
    pi4.write("src/main.cpp", '#include <iostream>\nint main() { std::cout << __GNUC_MINOR__ << "\\n"; }')
    pi4.recipe(env={"CC": "gcc", "LDSHARED": "gcc -shared"}, test=ANSWERS,
               steps=[{"name": "script", "run": "g++ main.cpp; ./a.out"}, {"uses": "python-wheel"}])
    result = pi4.build()
    assert result.log("demo/script") == ["2"]
    assert "cc1plus" not in list_emulated_programs(result, "demo/script")
    manifest = next(pi4.dist.glob("*.manifest.json")).read_text()
    assert f"/{TOOLSET}/usr/bin/g++ runs natively as g++-12-aarch64-linux-gnu 12.2" in manifest


def test_fortran_for_arm64_gets_glibcs_vector_math_declarations(pi4):
    pi4.write("src/a.f90", "subroutine f(x)\nreal(8) :: x(64)\nx = sin(x)\nend")
    pi4.script("gfortran -Ofast -c a.f90; nm a.o | grep -o '_ZGV.*'", packages={"build": ["gfortran"]})
    result = pi4.build()
    assert result.log("demo/script") == ["_ZGVnN2v_sin"]
    assert "identical objects" in result.steps["demo/native-compilers"]["note"]


def test_ubuntu_is_bootstrapped_and_compiles_natively(pi4, server):
    pi4.script("true")
    (server.directory / "pool").mkdir()
    for name, file in raspbian.list_stored_packages(pi4, pi4.build()).items():
        shutil.copy(file, server.directory / f"pool/{name}.deb")
    archive = Archive(server, "noble", "arm64", ["main", "universe"])
    pi4.profile = "ubuntu-arm64-py312"
    pi4.use_profile(target={"python": "3.13"},
                    system={"debian": {"mirror": archive.url, "key": archive.as_repository()["key"]}})
    pi4.extension()
    pi4.recipe(test=ANSWERS)
    result = pi4.build()
    assert "gcc-14 runs natively" in result.steps["demo/native-compilers"]["note"]
    assert "cc1" not in list_emulated_programs(result, "demo/python-wheel")


def publish_rust_release(server, prefix):
    """Packs conda-forge's copy of an official release as Rust's own server has it. Returns the `rust` key."""
    version = run(prefix / "bin/rustc", "--version").split()[1]
    libraries = [*prefix.glob("lib/librustc_driver*"), *prefix.glob("lib/libLLVM*"),
                 f"lib/rustlib/{HOST_TRIPLE}/bin"]
    components = {("rustc", HOST_TRIPLE): ["bin/rustc", *libraries], ("cargo", HOST_TRIPLE): ["bin/cargo"]}
    for triple in (HOST_TRIPLE, TARGET_TRIPLE):
        components["rust-std", triple] = [f"lib/rustlib/{triple}/lib"]
    manifest = ""
    for (component, triple), paths in components.items():
        name = f"{component}-{version}-{triple}"
        top = f"{name}/{component}" + (f"-{triple}" if component == "rust-std" else "")
        archive = server.write(f"dist/2026-01-01/{name}.tar.xz", "")
        run("tar", "--create", "--dereference", "--hard-dereference", "--file", archive,
            f"--transform=s,^,{top}/,", "--directory", prefix,
            *((prefix / path).relative_to(prefix) for path in paths))
        manifest += (f"[pkg.{component}.target.{triple}]\n"
                     f'xz_url = "https://static.rust-lang.org/dist/2026-01-01/{archive.name}"\n'
                     f'xz_hash = "{run("sha256sum", archive)[:64]}"\n')
    file = server.write(f"dist/channel-rust-{version}.toml", manifest)
    return {"version": version, "sha256": run("sha256sum", file)[:64], "server": server.url}


def test_an_official_rust_release_builds_for_arm_and_natively(pi4, native, server, tmp_path_factory):
    prefix = tmp_path_factory.mktemp("rust") / "prefix"
    subprocess.run(["micromamba", "create", "--yes", "--quiet", "--prefix", prefix, "--channel",
                    "conda-forge", "rust=1.94.0", f"rust-std-{TARGET_TRIPLE}=1.94.0"], check=True)
    release = publish_rust_release(server, prefix)
    checksums = publish_sample_crates(server)
    for project, arch in ((pi4, "aarch64"), (native, "x86_64")):
        project.use_profile(crates_index=f"{server.url}/index")
        write_cargo_project(project, checksums, SAMPLE_MAIN)
        project.write("src/src/suffix", "")
        assert project.output(f"rustc --version | cut -d' ' -f2; {SAMPLE_SCRIPT}", rust=release) == [
            release["version"], f"42 {arch}"]
    pi4.script("true", rust={**release, "sha256": "0" * 64})
    assert f"its sha256 is {release['sha256']}, not 000" in pi4.build(code=1).err


def test_a_compiler_without_a_replacement_runs_under_emulation_and_says_why(pi3):
    pi3.use_profile(system={"compiler_suite": "bookworm"})
    pi3.write("src/main.f90", "print '(i0)', 42\nend")
    pi3.script("gfortran main.f90; ./a.out", packages={"build": ["gfortran"]})
    result = pi3.build()
    reason = "runs under emulation, because Debian bookworm has no gfortran-14-arm-linux-gnueabihf"
    assert result.log("demo/script") == ["42"] and reason in result.err
    assert reason in pi3.run_with_profile("plan", "demo").out
