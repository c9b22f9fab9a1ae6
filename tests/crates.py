"""A sparse crate registry, served from a directory."""

import hashlib
import io
import json
import tarfile

CRATES_IO = "registry+https://github.com/rust-lang/crates.io-index"


def publish_crate(server, name, files, manifest=""):
    """Publishes version 1.0.0 of a crate whose name has four or more characters. Returns its checksum."""
    files = {"Cargo.toml": f'[package]\nname = "{name}"\nversion = "1.0.0"\nedition = "2021"\n{manifest}',
             **files}
    crate = server.write(f"crates/{name}/1.0.0/download", "")
    with tarfile.open(crate, "w:gz") as archive:
        for path, text in files.items():
            member = tarfile.TarInfo(f"{name}-1.0.0/{path}")
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
    checksum = hashlib.sha256(crate.read_bytes()).hexdigest()
    server.write("index/config.json", json.dumps({"dl": f"{server.url}/crates"}))
    server.write(f"index/{name[:2]}/{name[2:4]}/{name}",
                 json.dumps({"name": name, "vers": "1.0.0", "deps": [], "cksum": checksum, "features": {}}))
    return checksum


def write_cargo_project(project, checksums, main, package="", into="src"):
    """A program `demo` that depends on these crates, with its Cargo.lock."""
    project.write(f"{into}/Cargo.toml",
                  f'[package]\nname = "demo"\nversion = "1.0.0"\nedition = "2021"\n{package}\n'
                  "[dependencies]\n" + "".join(f'{name} = "1"\n' for name in checksums))
    project.write(f"{into}/Cargo.lock", 'version = 3\n[[package]]\nname = "demo"\nversion = "1.0.0"\n'
                  f"dependencies = {json.dumps(sorted(checksums))}\n" + "".join(
                      f'[[package]]\nname = "{name}"\nversion = "1.0.0"\nsource = "{CRATES_IO}"\n'
                      f'checksum = "{checksum}"\n' for name, checksum in checksums.items()))
    project.write(f"{into}/src/main.rs", main)


def publish_sample_crates(server):
    """A procedural macro, and a library whose build script compiles C. Returns their checksums."""
    macro = """use proc_macro::TokenStream;
        #[proc_macro] pub fn six(_: TokenStream) -> TokenStream { "6".parse().unwrap() }"""
    build_script = """fn main() {
        let directory = std::env::var("OUT_DIR").unwrap();
        let script = "${TARGET_CC:-cc} -fPIC -c seven.c -o $0/seven.o && ar rcsD $0/libseven.a $0/seven.o";
        let status = std::process::Command::new("sh").args(["-c", script, &directory]).status();
        assert!(status.unwrap().success());
        println!("cargo:rustc-link-search={directory}\\ncargo:rustc-link-lib=static=seven");
    }"""
    return {
        "macros": publish_crate(server, "macros", {"src/lib.rs": macro}, "[lib]\nproc-macro = true"),
        "numbers": publish_crate(server, "numbers", {
            "build.rs": build_script, "seven.c": "int seven(void) { return 7; }",
            "src/lib.rs": 'extern "C" { pub fn seven() -> i32; }'})}


SAMPLE_MAIN = """fn main() {
    let answer = macros::six!() * unsafe { numbers::seven() };
    println!("{} {}{}", answer, std::env::consts::ARCH, include_str!("suffix"));
}"""
SAMPLE_SCRIPT = "cargo run --release --quiet"
