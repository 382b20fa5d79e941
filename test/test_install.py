"""The package as pip and colcon install it, used from outside the checkout."""

import importlib.util
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from maxfollow_ros import __version__
from maxfollow_ros.files import SHARE
from maxfollow_ros.ros.isolation import private_graph
from maxfollow_ros.sim.composuite.tasks import SHOWCASE

COMMANDS = {
    "wheel": "$PYTHON -m pip wheel --no-deps --no-build-isolation ./src && "
    "$PYTHON -m pip install --no-deps --ignore-installed --prefix install *.whl",
    "colcon": "$PYTHON -m colcon build --merge-install",
}


@pytest.fixture(scope="module", params=COMMANDS)
def run(request, tmp_path_factory):
    """Installs the package, and gives a function that runs a shell line on that copy."""
    workspace = tmp_path_factory.mktemp(request.param)
    shutil.copytree(
        SHARE, workspace / "src", ignore=shutil.ignore_patterns(".*", "*.egg-info", "build", "runs")
    )
    python = {"PYTHON": sys.executable}
    subprocess.run(
        COMMANDS[request.param], shell=True, cwd=workspace, env=os.environ | python, check=True
    )
    shutil.rmtree(workspace / "src")
    prefix = workspace / "install"
    paths = {
        "PYTHONPATH": [*prefix.glob("lib/python*/site-packages")],
        "AMENT_PREFIX_PATH": [prefix],
        "PATH": [prefix / "bin", Path(sys.executable).parent],
    }

    def run(line):
        with private_graph():
            ahead = {
                name: os.pathsep.join(map(str, [*own, os.environ.get(name, "")]))
                for name, own in paths.items()
            }
            options = {"cwd": workspace, "capture_output": True, "text": True, "timeout": 300}
            return subprocess.run(line, shell=True, env=os.environ | ahead, **options)

    return run


def test_the_two_version_numbers_agree():
    assert f"<version>{__version__}</version>" in (SHARE / "package.xml").read_text()


def test_the_demo_finds_the_installed_bundle(run):
    share = run("python -c 'from maxfollow_ros.files import SHARE; print(SHARE)'").stdout
    assert share.strip().endswith("install/share/maxfollow_ros")
    assert json.loads(run("maxfollow demo --lock-step --json").stdout)["success"] == 1


def test_every_file_that_is_read_at_run_time_is_installed(run):
    installed = set(run("find install -type f -printf '%f\\n'").stdout.split())
    patterns = ("config/**/*.*", "launch/*.py", "scripts/*", "maxfollow_ros/**/*.html")
    assert {path.name for pattern in patterns for path in SHARE.glob(pattern)} <= installed


def test_the_nodes_are_where_ros2_run_looks(run):
    assert "give either bundle or task" in run("install/lib/maxfollow_ros/simulator").stderr


@pytest.mark.skipif(not importlib.util.find_spec("launch_ros"), reason="needs launch_ros")
def test_the_launch_files(run):
    launch = "ros2 launch maxfollow_ros"
    trained = run(
        f"{launch} train.launch.py task:={SHOWCASE[0]} out:=007 steps:=4e3 policy:=[reach,lift]"
    )
    assert re.search("saved .*/007", trained.stdout)
    assert "no success, return" in run(f"{launch} sim.launch.py bundle:=007 lock_step:=true").stdout
    assert (
        "  success, return" in run(f"{launch} sim.launch.py lock_step:=true namespace:=cell").stdout
    )
    assert "for another arm" in run(f"{launch} arm.launch.py arm:=gen3 bundle:=007").stdout
    assert "unknown arm 'ur5'" in run(f"{launch} sim.launch.py task:=ur5-box-none-push").stdout


@pytest.mark.skipif(not importlib.util.find_spec("launch_ros"), reason="needs launch_ros")
@pytest.mark.usefixtures("interfaces")
def test_an_arm_is_launched_and_managed_with_ros_tools(run):
    script = f"""
        set -m
        start="ros2 service call /controller/start std_srvs/srv/Trigger"
        bundle=install/share/maxfollow_ros/models/{SHOWCASE[2]}
        ros2 run maxfollow_ros stand_in --ros-args -p bundle:=$bundle & driver=$!
        ros2 launch maxfollow_ros arm.launch.py arm:=gen3 bundle:=$bundle & launch=$!
        trap 'kill -INT -- -$driver $launch; wait' EXIT
        until ros2 param set --no-daemon /controller speed 0.5 | grep successful; do sleep 1; done
        until $start | grep =True; do sleep 1; done
        ros2 lifecycle set --no-daemon --spin-time 3 /controller deactivate
        $start
    """
    said = run(f"bash -c {shlex.quote(script)}").stdout
    assert "episode 1" in said and "the controller is not active" in said
