"""`maxfollow demo`."""

import functools
import importlib.util
import sys

from maxfollow_ros.cli.flags import CommonFlags
from maxfollow_ros.errors import InputError
from maxfollow_ros.ros.graph import SimulationSettings


class Flags(CommonFlags, SimulationSettings):
    """Run the simulator and the controller as separate processes, over ROS 2 on loopback."""


def main(arguments: list[str]) -> None:
    """Say which constituent leads as the episodes go, then print their score."""
    flags = Flags.parse("demo", arguments)
    if not importlib.util.find_spec("rclpy"):
        raise InputError(
            "rclpy is not installed: source ROS 2, or install this package's `ros` extra"
        )

    from maxfollow_ros.ros.demo import run_demo

    account = sys.stderr if flags.as_json else sys.stdout
    score = run_demo(flags, functools.partial(print, file=account, flush=True))
    print(score.model_dump_json() if flags.as_json else f"Overall: {score}")
