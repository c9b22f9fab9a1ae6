"""Two cold builds of real packages, by two users with two job counts."""

from conftest import make_user_command, make_user_project

RECIPES = ["numpy", "pillow", "cffi"]


def test_cold_builds_give_the_same_bytes(project, test_root):
    directory = project.directory.with_name(project.directory.name + " of another user")
    directory.mkdir()
    other = make_user_project(directory, directory / "store", project.profile,
                              make_user_command(test_root, True))
    other.env.update(TZ="Asia/Tokyo", LANG="C")
    builds = [project.start(*RECIPES, "--jobs", "3"), other.start(*RECIPES, "--jobs", "1")]
    for build in builds:
        assert build.communicate() and build.returncode == 0
    ours, theirs = ({file.name: file.read_bytes() for file in each.dist.glob("*.whl*")}
                    for each in (project, other))
    assert len(ours) == 2 * len(RECIPES)
    assert [name for name in ours if ours[name] != theirs[name]] == []
