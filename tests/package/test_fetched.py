"""The FetchContent project of docs/start/installing.md, on a git repository of this tree."""

import re
import shutil
import subprocess

import pytest

from tests.package import outside
from tests.package.outside import cmake, configure
from tests.support.plants import score_on_gymnasium
from tests.support.program import ROOT

pytestmark = pytest.mark.full


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    folder = tmp_path_factory.mktemp("repository")
    git = ["git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@example.com"]
    subprocess.run([*git, "init", "-q", "-b", "main"], check=True)
    subprocess.run([*git, f"--work-tree={ROOT}", "add", "--all"], check=True)
    subprocess.run([*git, "commit", "-q", "--no-gpg-sign", "-m", "Working files"], check=True)
    return folder.as_uri()


def fetch_and_build(url, folder, source, library, *options):
    """Returns the program, with the fetched sources gone."""
    blocks = re.findall(
        r"```cmake\n(.*?)```", (ROOT / "docs/start/installing.md").read_text(), re.S
    )
    [project] = [block for block in blocks if "FetchContent_Declare" in block]
    project = project.replace("REPOSITORY URL", f"REPOSITORY {url}")
    (folder / "CMakeLists.txt").write_text(project.replace("inlier::cli", library))
    shutil.copy(ROOT / source, folder / "main.cpp")
    configure(folder, folder / "fetch", *options)

    # Built from where the checkout builds, it has the same relative paths, and so ccache serves it.
    clone = folder / "fetch/_deps/inlier-src"
    build = clone / "build/release"
    configure(folder, build, f"-DFETCHCONTENT_SOURCE_DIR_INLIER={clone}", *options)
    cmake("--build", build, base=clone)
    program = (build / "mine").rename(folder / "mine")
    shutil.rmtree(clone)
    return program


def test_the_density_library_builds_without_libtorch(url, tmp_path):
    options = ["-DINLIER_LIBRARIES=density", *outside.NO_HEAVY_PACKAGES]
    source = "examples/density/main.cpp"
    program = fetch_and_build(url, tmp_path, source, "inlier::density", *options)
    outside.assert_estimates_the_normal_density_without_libtorch(program)


def test_the_whole_program_learns_the_pendulum_from_logs(url, tmp_path):
    program = fetch_and_build(url, tmp_path, "apps/inlier/main.cpp", "inlier::cli")
    config = outside.pendulum_logs(program, tmp_path, episodes=2000)
    assert outside.run_job(program, config, tmp_path / "run")["verdict"]["status"] == "ok"
    assert score_on_gymnasium(tmp_path / "run/policy.pt", starts=300).mean_return > -217
