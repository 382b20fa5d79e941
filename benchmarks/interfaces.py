"""Time each feature through each interface, on a small and a large input."""

import functools
import os
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Callable
from pathlib import Path

import gymnasium
import numpy as np
import tyro
from actors import save_actors

import maxfollow_ros
from maxfollow_ros.arm.observation import OBSERVATION_SIZE
from maxfollow_ros.ensemble.manifest import MAX_POLICIES

MAXFOLLOW = Path(sys.executable).with_name("maxfollow")
# For each column: policies, their hidden width, training steps, episodes and environments.
SIZES = {"small": (2, 64, 10_000, 1, 1), "large": (MAX_POLICIES, 256, 1_000_000, 10, 4096)}


def main(task: str = "panda-plate-object_door-trash_can") -> None:
    """Print the times as Markdown.

    Args:
        task: By default, one that is in no other benchmark.
    """
    with tempfile.TemporaryDirectory() as folder:
        columns = [measure(task, Path(folder, name), *size) for name, size in SIZES.items()]
    print(f"| | {' | '.join(SIZES)} |\n|---|---|---|")
    for row in columns[0]:
        print(f"| {row} | {' | '.join(column[row] for column in columns)} |")


def measure(
    task: str, folder: Path, count: int, width: int, steps: int, episodes: int, envs: int
) -> dict[str, str]:
    """One column."""
    bundle, policies = folder / "bundle", save_actors(folder, count, width)
    flags = [word for path in policies for word in ("--policy", path)]
    train = "train", "--task", task, "--out", bundle, "--steps", steps, "--no-report", *flags
    demo = "demo", "--bundle", bundle, "--lock-step", "--episodes", episodes
    cells = {
        "`maxfollow train`": command(*train),
        "`maxfollow eval`": command("eval", bundle, "--episodes", episodes, "--no-report"),
        "The same, with its report": command("eval", bundle, "--episodes", episodes),
        "`maxfollow demo --lock-step`, over ROS": command(*demo),
    }
    ensemble, seen = maxfollow_ros.load(bundle), np.ones(OBSERVATION_SIZE, np.float32)
    make = functools.partial(gymnasium.make_vec, "maxfollow_ros:CompoSuite-v0", envs, task=task)
    (vector := make()).reset(seed=0)
    actions = np.zeros(vector.action_space.shape)
    return cells | {
        "`maxfollow_ros.load`": call(lambda: maxfollow_ros.load(bundle)),
        "`ensemble.act`": call(lambda: ensemble.act(seen)),
        "`make_vec`": call(make),
        "Its `reset`": call(vector.reset),
        "Its `step`": call(lambda: vector.step(actions)),
    }


def command(*arguments: object) -> str:
    """The time from start to exit, and the memory of the largest process."""
    began = time.perf_counter()
    process = subprocess.Popen([MAXFOLLOW, *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"maxfollow {arguments[0]} failed")
    return f"{time.perf_counter() - began:.1f} s, {usage.ru_maxrss / 1024:,.0f} MB"


def call(work: Callable[[], object]) -> str:
    """The mean time of a call that has been made before."""
    work()
    count, seconds = timeit.Timer(work).autorange()
    return f"{1e3 * seconds / count:,.3g} ms"


if __name__ == "__main__":
    tyro.cli(main)
