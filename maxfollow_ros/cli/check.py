"""`maxfollow check`."""

import json
import sys

from pydantic import Field

from maxfollow_ros.arm.driver import load_driver
from maxfollow_ros.arm.supervisor import Patience
from maxfollow_ros.cli.flags import CommonFlags
from maxfollow_ros.ensemble.manifest import read_manifest
from maxfollow_ros.ensemble.pilot import cell_of
from maxfollow_ros.ros import require_ros
from maxfollow_ros.settings import UserPath


class Flags(CommonFlags, Patience):
    """Compare the live ROS graph with an arm's profile and a bundle. Nothing is commanded."""

    arm: str
    """iiwa, jaco, gen3, panda, or a YAML file with your changes to one of them."""
    bundle: UserPath
    """The bundle to be run."""
    namespace: str = Field("", pattern=r"^(/?[A-Za-z_]\w*(/[A-Za-z_]\w*)*)?$")
    """The namespace that the controller is to run in."""
    seconds: float = Field(3, gt=0, le=3600)
    """How long to listen."""


def main(arguments: list[str]) -> None:
    """Print each input's rate and each problem. With any problem, the exit status is 1."""
    flags = Flags.parse("check", arguments)
    driver = load_driver(flags.arm)
    cell = cell_of(read_manifest(flags.bundle).task, driver.model)
    require_ros()

    from maxfollow_ros.ros.check import Checker
    from maxfollow_ros.ros.runtime import spin

    remapping = ["--ros-args", "-r", f"__ns:=/{flags.namespace.lstrip('/')}"]
    checker = spin(lambda: Checker(driver, cell, flags, flags.seconds), remapping)
    if not checker.finished:
        raise KeyboardInterrupt
    if flags.as_json:
        print(json.dumps({"problems": checker.problems, "rates": checker.rates}))
    else:
        for topic, rate in checker.rates.items():
            print(f"{topic}: {rate:.0f} Hz")
        print("\n".join(f"problem: {problem}" for problem in checker.problems) or "Ready to start.")
    if checker.problems:
        sys.exit(1)
