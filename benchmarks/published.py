"""CompoSuite's published policies, as the benchmarks use them."""

import csv
import functools
import re
from collections import defaultdict
from pathlib import Path
from typing import Any, NamedTuple

import gymnasium
import numpy as np

from maxfollow_ros.arrays import Floats
from maxfollow_ros.ensemble.policies.composuite import read_checkpoint
from maxfollow_ros.sim.composuite.description import describe
from maxfollow_ros.sim.composuite.tasks import Task

_TRAINING_NOISE = np.array([1.0] * 7 + [0.6065])


class Published(NamedTuple):
    """A task's checkpoint, with its logged success and return, and the means of all three seeds."""

    path: Path
    logged: tuple[float, float]
    ppo_mean: tuple[float, float]


@functools.cache
def published(folder: Path) -> dict[str, Published]:
    """From a checkout of CompoSuite-Data, or a digest: `policies.csv` and `policies/<task>.pt`."""
    if (folder / "trained_models").is_dir():
        return _from_checkout(folder / "trained_models" / "single_task")
    return {
        row["task"]: Published(
            folder / "policies" / f"{row['task']}.pt",
            (float(row["logged_success"]), float(row["logged_return"])),
            (float(row["ppo_mean_success"]), float(row["ppo_mean_return"])),
        )
        for row in _rows(folder / "policies.csv", ",")
    }


def _from_checkout(folder: Path) -> dict[str, Published]:
    """Of seeds 0 and 1, the one with the higher return over its last ten epochs."""
    runs = defaultdict(list)
    for run in sorted(folder.glob("s[012]/*")):
        arm, objective, item, obstacle = re.findall(
            r"(?:robot|task|object|obstacle):([^_]+)", run.name
        )
        epochs = _rows(run / "progress.txt", "\t")[-10:]
        logged = np.mean(
            [(float(row["Success"]), float(row["AverageEpRet"])) for row in epochs], axis=0
        )
        runs[Task.parse(f"{arm}-{item}-{obstacle}-{objective}").name].append((run, logged))
    found = {}
    for task, seeds in runs.items():
        run, logged = max(seeds[:2], key=lambda seed: seed[1][1])
        mean = np.mean([logged for _, logged in seeds], axis=0)
        found[task] = Published(run / "pyt_save" / "state_dicts.pt", tuple(logged), tuple(mean))
    return found


def _rows(path: Path, delimiter: str) -> list[dict[str, str]]:
    with path.open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file, delimiter=delimiter))


class NoisyPolicy:
    """A task's own policy, with the noise that it was trained and logged under."""

    def __init__(self, folder: Path, task: str, seed: int = 0) -> None:
        checkpoint = published(folder)[task].path.read_bytes()
        self._network = read_checkpoint(checkpoint, describe(Task.parse(task)))
        self._rng = np.random.default_rng(seed)

    def __call__(self, observations: Floats) -> Floats:
        """An action for each observation."""
        means = self._network(observations)
        return means + _TRAINING_NOISE * self._rng.standard_normal(means.shape)


def make_envs(task: str, physics: str, count: int, threads: int | None = None) -> Any:
    """The vector environment, made as a user makes it."""
    return gymnasium.make_vec(
        "maxfollow_ros:CompoSuite-v0", count, task=task, physics=physics, threads=threads
    )
