"""The transfer suite: solve a task from the published policies of its nine neighbours."""

import functools
import json
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import scipy.stats
import torch
import tyro
from baselines import at_random, best_hand_over
from published import published

from maxfollow_ros import jobs
from maxfollow_ros.ensemble.bundle import load_bundle
from maxfollow_ros.ensemble.constituents import load_constituents
from maxfollow_ros.ensemble.ensemble import Ensemble
from maxfollow_ros.learn.evaluation import score, score_alone, score_switching
from maxfollow_ros.learn.rollouts import Rollouts
from maxfollow_ros.settings import TrainSettings
from maxfollow_ros.sim.composuite.simulator import CompoSuite
from maxfollow_ros.sim.composuite.tasks import HORIZON, Task

# Every pair of elements appears once.
SUITE = (
    "iiwa-box-no_obstacle-pick_and_place",
    "iiwa-dumbbell-object_wall-shelf",
    "iiwa-plate-object_door-trash_can",
    "iiwa-hollow_box-goal_wall-push",
    "jaco-box-object_wall-push",
    "jaco-dumbbell-no_obstacle-trash_can",
    "jaco-plate-goal_wall-shelf",
    "jaco-hollow_box-object_door-pick_and_place",
    "gen3-box-object_door-shelf",
    "gen3-dumbbell-goal_wall-pick_and_place",
    "gen3-plate-no_obstacle-push",
    "gen3-hollow_box-object_wall-trash_can",
    "panda-box-goal_wall-trash_can",
    "panda-dumbbell-object_door-push",
    "panda-plate-object_wall-pick_and_place",
    "panda-hollow_box-no_obstacle-shelf",
)
SCORING_SEEDS = range(100_000, 100_100)
PAPERS_STEPS = 60_000

Result = dict[str, Any]


class Trial:
    """One task and seed. Each method's result is kept on disk, and so are the bundles."""

    def __init__(self, data: Path, task: str, seed: int, folder: Path, threads: int) -> None:
        self.task, self.seed, self.folder, self.threads = task, seed, folder / task, threads
        self.policies = [
            str(published(data)[other.name].path) for other in Task.parse(task).neighbours()
        ]

    def rollouts(self, physics: Any = "reference") -> Rollouts:
        """The neighbours in this task."""
        simulator = CompoSuite(self.task, physics, self.threads)
        return Rollouts(simulator, load_constituents(simulator.spec, self.policies), hold=10)

    def trained(self, name: str, **settings: Any) -> Ensemble:
        """The bundle of that name, trained now if it is not there."""
        out = self.folder / f"{name}-{self.seed}"
        if not out.exists():
            common = {
                "task": self.task,
                "policy": self.policies,
                "seed": self.seed,
                "threads": self.threads,
            }
            jobs.train(TrainSettings(out=out, **common | settings))
        return load_bundle(out).ensemble

    def learned(self, name: str, **settings: Any) -> Result:
        """Train, then score."""
        started = time.process_time()
        ensemble = self.trained(name, **settings)
        seconds = time.process_time() - started
        simulator = CompoSuite(self.task, threads=self.threads)
        rollouts = Rollouts(simulator, ensemble.constituents, ensemble.rule.hold)
        result = score_switching(rollouts, ensemble.networks.values, ensemble.rule, SCORING_SEEDS)
        return result.model_dump() | {"training_cpu_seconds": seconds}

    def best_constituent(self) -> Result:
        """The highest return and the highest success, which may be two constituents'."""
        rollouts = self.rollouts()
        alone = [score_alone(rollouts, k, SCORING_SEEDS) for k in range(len(self.policies))]
        return {
            "return": max(each.mean_return for each in alone),
            "success": max(each.success for each in alone),
        }

    def random_switching(self) -> Result:
        """A random constituent every ten steps."""
        choose = at_random(len(self.policies), np.random.default_rng(self.seed))
        return score(self.rollouts(), choose, SCORING_SEEDS).model_dump()

    def hand_over(self) -> Result:
        """One switch, at a fixed step."""
        choose = best_hand_over(self.rollouts("fast"), np.random.default_rng(self.seed))
        return score(self.rollouts(), choose, SCORING_SEEDS).model_dump()


def _learner(name: str, **settings: Any) -> dict[str, Callable[[Trial], Result]]:
    return {name: functools.partial(Trial.learned, name=name, **settings)}


METHODS: dict[str, Callable[[Trial], Result]] = {
    **_learner("policy-iteration"),
    **_learner("max-iteration", algorithm="max-iteration"),
    **_learner("policy-iteration-60k", steps=PAPERS_STEPS),
    **_learner("max-iteration-60k", algorithm="max-iteration", steps=PAPERS_STEPS),
    **_learner("choose-once", algorithm="max-iteration", hold=HORIZON, discount=1),
    **_learner("built-in-skills", policy=()),
    "best-constituent": Trial.best_constituent,
    "random-switching": Trial.random_switching,
    "hand-over": Trial.hand_over,
}


def main(
    data: Path,
    methods: tuple[str, ...] = tuple(METHODS),
    seeds: tuple[int, ...] = (0, 1, 2),
    tasks: tuple[str, ...] = SUITE,
    results: Path = Path("runs/transfer"),
    threads: int = 0,
) -> None:
    """Print success and return as Markdown. An interrupted run goes on where it stopped.

    Args:
        data: A checkout of Lifelong-ML/CompoSuite-Data.
        methods: The columns.
        seeds: The training seeds to average over.
        tasks: The rows.
        results: Where bundles and finished measurements are kept.
        threads: How many simulate; 0 for one on each core.
    """
    torch.set_num_threads(1)
    columns = {}
    for method in methods:
        own_seeds = seeds[:1] if method == "best-constituent" else seeds  # it has no randomness
        columns[method] = [
            [measure(Trial(data, task, seed, results, threads), method) for seed in own_seeds]
            for task in tasks
        ]
    columns["logged PPO"] = [[published(data)[task].ppo_mean] for task in tasks]

    print("| task |", " | ".join(columns), "|\n" + "|---" * (len(columns) + 1) + "|")
    for row, task in enumerate(tasks):
        print(
            f"| {task} |",
            " | ".join(
                "{:.2f} / {:.0f}".format(*np.mean(column[row], axis=0))
                for column in columns.values()
            ),
            "|",
        )
    print("| mean |", " | ".join(map(summarise, columns.values())), "|")


def measure(trial: Trial, method: str) -> tuple[float, float]:
    """Success and return."""
    kept = trial.folder / f"{method}-{trial.seed}.json"
    if not kept.exists():
        result = json.dumps(METHODS[method](trial))
        kept.parent.mkdir(parents=True, exist_ok=True)
        kept.write_text(result)
    result = json.loads(kept.read_text())
    return result["success"], result["return"]


def summarise(column: list[list[tuple[float, float]]]) -> str:
    """The suite's mean, with a 95 % interval over the seeds if there are several."""
    by_seed = np.mean(column, axis=0)
    success, earned = by_seed.mean(axis=0)
    if len(by_seed) == 1:
        return f"{success:.3f} / {earned:.0f}"
    spread = scipy.stats.sem(by_seed) * scipy.stats.t.ppf(0.975, len(by_seed) - 1)
    return f"{success:.3f} ± {spread[0]:.3f} / {earned:.0f} ± {spread[1]:.0f}"


if __name__ == "__main__":
    tyro.cli(main)
