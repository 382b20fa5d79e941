"""One task, some published policies and a seed, under each method of the transfer benchmark."""

import json
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from baselines import at_random, best_from_each_start, best_hand_over

from maxfollow_ros import jobs
from maxfollow_ros.ensemble.bundle import load_bundle
from maxfollow_ros.ensemble.constituents import load_constituents
from maxfollow_ros.files import write_whole
from maxfollow_ros.learn.evaluation import play, play_alone, play_ensemble
from maxfollow_ros.learn.rollouts import Rollouts
from maxfollow_ros.settings import TrainSettings
from maxfollow_ros.sim.composuite.simulator import CompoSuite

SCORING_SEEDS = range(100_000, 100_100)
PAPERS_STEPS = 60_000

Result = dict[str, Any]


@dataclass(frozen=True)
class Trial:
    """`folder` keeps the bundles and the results, so that nothing is measured twice."""

    task: str
    policies: list[str]
    seed: int
    folder: Path
    threads: int

    def rollouts(self, physics: Any = "reference") -> Rollouts:
        """The policies in this task."""
        simulator = CompoSuite(self.task, physics, self.threads)
        return Rollouts(simulator, load_constituents(simulator.spec, self.policies), hold=10)

    def learned(self, name: str, **settings: Any) -> Result:
        """Train a bundle of that name unless it is there, then score it."""
        out, started = self.folder / f"{name}-{self.seed}", time.process_time()
        if not (out / "bundle.yaml").exists():
            common = {"policy": self.policies, "seed": self.seed, "threads": self.threads}
            jobs.train(
                TrainSettings(
                    task=self.task, out=out, report=False, resume=True, **common | settings
                )
            )
        seconds, ensemble = time.process_time() - started, load_bundle(out).ensemble
        simulator = CompoSuite(self.task, threads=self.threads)
        rollouts = Rollouts(simulator, ensemble.constituents, ensemble.rule.hold)
        result = play_ensemble(rollouts, ensemble, SCORING_SEEDS).score
        return result.model_dump() | {"training_cpu_seconds": seconds}

    def best_constituent(self) -> Result:
        """The highest return and the highest success, which may be two constituents'."""
        rollouts = self.rollouts()
        alone = [play_alone(rollouts, k, SCORING_SEEDS).score for k in range(len(self.policies))]
        return {
            "return": max(each.mean_return for each in alone),
            "success": max(each.success for each in alone),
        }

    def choose_once(self) -> Result:
        """One constituent for a whole episode."""
        choose = best_from_each_start(self.rollouts("fast"), SCORING_SEEDS)
        return play(self.rollouts(), choose, SCORING_SEEDS).score.model_dump()

    def random_switching(self) -> Result:
        """A random constituent every ten steps."""
        choose = at_random(len(self.policies), np.random.default_rng(self.seed))
        return play(self.rollouts(), choose, SCORING_SEEDS).score.model_dump()

    def hand_over(self) -> Result:
        """One switch, at a fixed step."""
        choose = best_hand_over(self.rollouts("fast"), np.random.default_rng(self.seed))
        return play(self.rollouts(), choose, SCORING_SEEDS).score.model_dump()


def measured_once(path: Path, measure: Callable[[], Any]) -> Any:
    """The result that a file keeps. If there is none yet, it is measured and saved first."""
    if not path.exists():
        write_whole(path, json.dumps(measure()).encode())
    return json.loads(path.read_text())


def _learner(name: str, **settings: Any) -> dict[str, Callable[[Trial], Result]]:
    return {name: partial(Trial.learned, name=name, **settings)}


METHODS: dict[str, Callable[[Trial], Result]] = {
    **_learner("policy-iteration"),
    **_learner("max-iteration", algorithm="max-iteration"),
    **_learner("policy-iteration-60k", steps=PAPERS_STEPS),
    **_learner("max-iteration-60k", algorithm="max-iteration", steps=PAPERS_STEPS),
    "best-constituent": Trial.best_constituent,
    "choose-once": Trial.choose_once,
    "random-switching": Trial.random_switching,
    "hand-over": Trial.hand_over,
    **_learner("built-in-skills", policy=()),
}
SEEDLESS = {"best-constituent", "choose-once"}
