"""How training grows with the policies and the steps, and what Ray costs and could give."""

import itertools
import json
import multiprocessing
import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, Literal

import numpy as np
import tyro
from published import published

import maxfollow_ros
from maxfollow_ros.learn.rollouts import Rollouts
from maxfollow_ros.sim.composuite.tasks import ALL_TASKS, SHOWCASE, Task

TASK = Task.parse(SHOWCASE[0])
CORES = (2, 8, 64, 1000)


def main(
    data: Path,
    part: Literal["size", "ray"],
    sizes: tuple[tuple[int, int], ...] = ((9, 1_000_000), (90, 1_000_000), (9, 10_000_000)),
) -> None:
    """Print one JSON object a run.

    Args:
        data: A checkout of Lifelong-ML/CompoSuite-Data.
        part: size runs on one thread. ray uses every core, so it needs a quiet machine.
        sizes: The policies and the steps of each run.
    """
    sources = dict.fromkeys([*TASK.neighbours(), *(each for each in ALL_TASKS if each != TASK)])
    paths = [published(data)[each.name].path for each in sources]
    ways = [{"threads": 1}] if part == "size" else [{"threads": 0}, {"ray": "local"}]
    for (count, steps), way in itertools.product(sizes if part == "size" else sizes[:1], ways):
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
            found = fresh.submit(measure, paths[:count], steps=steps, **way).result()
        print(json.dumps({"policies": count, "steps": steps} | way | found), flush=True)


def measure(policies: list[Path], **settings: Any) -> dict[str, Any]:
    """Train once, noting the size and duration of every call for rollouts."""
    calls, run = [], Rollouts.run
    clock = time.process_time if settings.get("threads") == 1 else time.perf_counter

    def timed(rollouts: Rollouts, starts: Any, *others: Any, **named: Any) -> Any:
        started = clock()
        paths = run(rollouts, starts, *others, **named)
        calls.append((len(starts.steps), clock() - started))
        return paths

    Rollouts.run, started = timed, clock()
    with tempfile.TemporaryDirectory() as out:
        maxfollow_ros.train(TASK.name, policies, out=out, report=False, device="cpu", **settings)
    seconds, (widths, durations) = clock() - started, np.array(calls).T
    serial = seconds - durations.sum()
    found = {
        "seconds": round(seconds, 1),
        "outside_rollouts": round(serial, 1),
        "peak_mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1000,
        "calls": len(calls),
        "median_paths_a_call": np.median(widths),
    }
    if settings.get("threads") == 1:  # a path cannot be split, and a call waits for its last one
        shares = {cores: np.ceil(widths / cores) / widths for cores in CORES}
        found["least_seconds_on"] = {
            n: round(serial + durations @ each) for n, each in shares.items()
        }
    return found


if __name__ == "__main__":
    tyro.cli(main)
