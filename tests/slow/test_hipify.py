"""The step of torch-rocm that turns CUDA into HIP, on Debian's source of the same PyTorch."""

import yaml
from support import TOP, Project


def test_hipify_runs_on_the_source_of_torch(directory, store):
    recipe = yaml.safe_load((TOP / "recipes/torch-rocm.yaml").read_text())
    look = {"name": "look", "run": "grep -o -m1 hipMalloc c10/hip/HIPCachingAllocator.cpp"}
    project = Project(directory, store, "rocm-py313")
    project.recipe(extends="torch-rocm", source={"debian": "pytorch"}, artifacts=[], test=[],
                   packages={"build": [], "pip": [], "pip_run": []},
                   steps=[recipe["steps"][0], look])
    result = project.build()
    assert result.steps["demo/source"]["note"].startswith(f"pytorch_{recipe['version']}")
    assert "Successfully preprocessed all matching files." in result.log("demo/hipify")
    assert result.log("demo/look") == ["hipMalloc"]
