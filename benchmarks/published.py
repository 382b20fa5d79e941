"""CompoSuite's published policies, as the benchmarks use them."""

import csv
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np

from maxfollow_ros.arrays import Floats
from maxfollow_ros.ensemble.network import load_checkpoint
from maxfollow_ros.sim.composuite.description import describe
from maxfollow_ros.sim.composuite.tasks import Task

_TRAINING_NOISE = np.array([1.0] * 7 + [0.6065])


def logged_results(folder: Path) -> dict[str, dict[str, float]]:
    """The authors' figures for each task, from `policies.csv`."""
    with (folder / "policies.csv").open(encoding="utf-8-sig") as file:
        rows = csv.DictReader(file)
        return {row.pop("task"): {key: float(text) for key, text in row.items()} for row in rows}


def policy_path(folder: Path, task: str) -> Path:
    """Where a task's checkpoint lies."""
    return folder / "policies" / f"{task}.pt"


class NoisyPolicy:
    """A task's own policy, with the noise that it was trained and logged under."""

    def __init__(self, folder: Path, task: str, seed: int = 0) -> None:
        self._network = load_checkpoint(policy_path(folder, task), describe(Task.parse(task)))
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
