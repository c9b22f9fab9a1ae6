"""Bazel, through the steps of the TensorFlow recipe."""

import signal
import time

from archive import run
from pip_index import publish_wheel
from support import ANSWERS

RULES = {"cc": ["cc_binary", "cc_library", "cc_test", "cc_toolchain", "cc_toolchain_suite"],
         "java": ["java_binary", "java_import", "java_library", "java_runtime", "java_toolchain"]}


def write_project_like_tensorflow(project, server):
    server.write("numbers/numbers.h", "inline long six() { return 6; }\n")
    server.write("numbers/BUILD",
                 'cc_library(name = "numbers", hdrs = ["numbers.h"], visibility = ["//visibility:public"])')
    server.write("numbers/WORKSPACE", "")
    run("tar", "-czf", "numbers.tar.gz", "numbers", cwd=server.directory)
    sha256 = run("sha256sum", server.directory / "numbers.tar.gz")[:64]
    project.write("src/WORKSPACE", f"""
        load("@bazel_tools//tools/build_defs/repo:http.bzl", "http_archive")
        http_archive(name = "numbers", url = "{server.url}/numbers.tar.gz",
                     sha256 = "{sha256}", strip_prefix = "numbers")
        local_repository(name = "rules_cc", path = "rules")
        local_repository(name = "rules_java", path = "rules")
        """)
    # Bazel would download these, which only pass on its built-in rules.
    for language, rules in RULES.items():
        project.write(f"src/rules/{language}/defs.bzl",
                      "".join(f"{rule} = native.{rule}\n" for rule in rules))
        project.write(f"src/rules/{language}/BUILD", "")
    project.write("src/rules/WORKSPACE", "")
    project.write("src/configure", """
        #!/bin/sh -e
        "$PYTHON_BIN_PATH" -c 'import helper'
        for name in noaws nogcp nohdfs nonccl; do echo "build:$name --define=$name=true"; done >.bazelrc
        """).chmod(0o755)
    project.write("src/tensorflow/tools/pip_package/demo.cpp", """
        #include <python3.13/Python.h>
        #include <string>
        #include "numbers.h"
        static PyObject* answer(PyObject*, PyObject*) { return PyLong_FromLong(six() * std::stol("7")); }
        static PyMethodDef methods[] = {{"answer", answer, METH_NOARGS}, {}};
        static PyModuleDef module = {PyModuleDef_HEAD_INIT, "demo", nullptr, -1, methods};
        PyMODINIT_FUNC PyInit_demo() { return PyModule_Create(&module); }
        """)
    project.write("src/tensorflow/tools/pip_package/BUILD", """
        cc_binary(name = "demo.so", srcs = ["demo.cpp"], deps = ["@numbers"], linkshared = 1)
        genrule(name = "counted", srcs = ["demo.so"], outs = ["count"],
                cmd = "echo once >>/.t4p/resume/runs; touch $@")
        genrule(name = "slow", srcs = ["count"], outs = ["waited"],
                cmd = "if mkdir /.t4p/resume/waiting; then sleep 600; fi; cp /.t4p/resume/runs $@")
        sh_binary(name = "build_pip_package", srcs = ["pack.sh"], data = ["demo.so", "waited"])
        """)
    project.write("src/tensorflow/tools/pip_package/pack.sh", """
        #!/bin/sh -e
        echo "runs:" $(cat bazel-bin/tensorflow/tools/pip_package/waited)
        mkdir -p wheel/demo && cd wheel
        cp ../bazel-bin/tensorflow/tools/pip_package/demo.so demo/__init__.so
        python3 -c 'import setuptools as s; s.Distribution.has_ext_modules = lambda self: True; s.setup(
            name="demo", version="1.0", packages=["demo"], package_data={"": ["*.so"]})' bdist_wheel -d "$1"
        """).chmod(0o755)
    publish_wheel(server, "helper", "1.0")
    project.use_profile(pip_index=f"{server.url}/simple")
    project.recipe(extends="tensorflow", version="1.0", vars={"bazel": ""}, overrides=[],
                   test=ANSWERS, packages={"pip": ["helper"], "pip_run": []})


def test_bazel_builds_a_wheel_through_the_steps_of_tensorflow(pi4, tls_server, certificate):
    pi4.env["SSL_CERT_FILE"] = str(certificate)
    write_project_like_tensorflow(pi4, tls_server)
    old = set(pi4.store.glob("v1/resume/*/waiting"))
    process = pi4.start("demo")
    while not set(pi4.store.glob("v1/resume/*/waiting")) - old:
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.1)
    process.send_signal(signal.SIGKILL)
    process.wait()

    result = pi4.build()
    assert result.ran[0] == "demo/bazel" and result.steps["demo/bazel-fetch"]["status"] == "cached"
    assert "runs: once" in result.log("demo/wheel")
    assert result.steps["demo/test"]["note"] == "1 test(s) passed"
    assert (pi4.dist / "demo-1.0-cp313-cp313-linux_aarch64.whl").exists()

    # Another source fetches again, from the store only.
    pi4.write("src/tensorflow/tools/pip_package/BUILD",
              'alias(name = "build_pip_package", actual = "@numbers")')
    assert "demo/bazel-fetch" in pi4.build("demo", "--offline", code=1).ran
