"""`maxfollow demo`."""

import functools
import sys

from maxfollow_ros.cli.flags import CommonFlags
from maxfollow_ros.ros import require_ros
from maxfollow_ros.ros.graph import DemoSettings


class Flags(CommonFlags, DemoSettings):
    """Run the simulator and the controller as separate processes, over ROS 2 on loopback."""


def main(arguments: list[str]) -> None:
    """Say which constituent leads as the episodes go, then print their score."""
    flags = Flags.parse("demo", arguments)
    require_ros()

    from maxfollow_ros.ros.demo import run_demo

    account = sys.stderr if flags.as_json else sys.stdout
    score = run_demo(flags, functools.partial(print, file=account, flush=True))
    print(score.model_dump_json() if flags.as_json else f"Overall: {score}")
