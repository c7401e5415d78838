"""What `cmake --install` gives."""

import pytest

from tests.package import outside
from tests.package.outside import call, configure
from tests.support.plants import score_on_gymnasium
from tests.support.program import ROOT, TINY, as_options

PROJECT = "cmake_minimum_required(VERSION 3.28)\nproject(user LANGUAGES CXX)\n"


def configure_user(text, prefix, folder, status=(0,)):
    (folder / "CMakeLists.txt").write_text(PROJECT + text)
    return configure(folder, folder / "build", f"-Dinlier_ROOT={prefix}", status=status)


def test_nothing_installed_names_the_checkout(prefix):
    files = [path for path in prefix.rglob("*") if path.is_file()]
    assert prefix / "bin/inlier" in files
    assert [path for path in files if bytes(ROOT / "_")[:-1] in path.read_bytes()] == []


def test_the_program_does_the_main_job_in_an_empty_environment(prefix, tmp_path):
    program = prefix / "bin/inlier"
    config = outside.pendulum_logs(program, tmp_path, episodes=60)
    outside.run_job(program, config, tmp_path / "run", *as_options(TINY))
    assert "<svg" in (tmp_path / "run/report.html").read_text()
    # This plant is a world model, which the program must carry within it.
    call(program, "evaluate", tmp_path / "run", "--env", "learned-pendulum", "--episodes", 3)


@pytest.mark.full
def test_the_program_learns_the_pendulum_from_logs(prefix, tmp_path):
    program = prefix / "bin/inlier"
    config = outside.pendulum_logs(program, tmp_path, episodes=2000)
    assert outside.run_job(program, config, tmp_path / "run")["verdict"]["status"] == "ok"
    assert score_on_gymnasium(tmp_path / "run/policy.pt", starts=300).mean_return > -217


def test_every_library_is_a_target_even_after_other_searches(prefix, tmp_path):
    names = [path.name for path in (ROOT / "libs").iterdir()] + ["cli"]
    text = "find_package(Torch REQUIRED)\nfind_package(inlier REQUIRED COMPONENTS density)\n"
    text += "find_package(inlier 0.1 REQUIRED)\nadd_executable(user user.cpp)\n"
    text += f"target_link_libraries(user inlier::{' inlier::'.join(names)})\n"
    (tmp_path / "user.cpp").touch()
    configure_user(text, prefix, tmp_path)
    assert "libinlier_cli.a" in (tmp_path / "build/build.ninja").read_text()


def test_an_unknown_library_is_named_with_the_known_ones(prefix, tmp_path):
    text = "find_package(inlier REQUIRED COMPONENTS densty)"
    message = " ".join(configure_user(text, prefix, tmp_path, status=(1,)).stderr.split())
    assert "There is no library 'densty'" in message
    assert "density" in message


def test_the_density_library_needs_no_libtorch(prefix):
    program = outside.build_example("density", prefix, *outside.NO_HEAVY_PACKAGES)
    outside.assert_estimates_the_normal_density_without_libtorch(program)
