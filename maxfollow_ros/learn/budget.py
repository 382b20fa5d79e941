"""Counting the simulator steps of a training run, and sharing them out."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from maxfollow_ros.ensemble.score import Score
from maxfollow_ros.learn.rollouts import training_seeds


class Progress(NamedTuple):
    """How far training is, and how its switcher did at the last check."""

    steps_spent: int = 0
    latest: Score | None = None


class Budget:
    """`total` steps, in episodes of `horizon`. `report` hears of every step that is spent."""

    def __init__(self, total: int, horizon: int, report: Callable[[Progress], object]) -> None:
        self._total, self._horizon, self._report = total, horizon, report
        self.spent = self.reserved = 0
        self.latest: Score | None = None

    @property
    def left(self) -> int:
        """The steps that are neither spent nor reserved."""
        return self._total - self.reserved - self.spent

    def spend(self, steps: int) -> None:
        """Count steps that have been simulated."""
        self.spent += steps
        self._report(Progress(self.spent, self.latest))

    def steps(self, share: float) -> int:
        """A share of the total."""
        return int(share * self._total)

    def seeds(self, share: float, rng: np.random.Generator) -> list[int]:
        """Seeds for as many episodes as a share pays for, and for at least one."""
        return training_seeds(max(self.steps(share) // self._horizon, 1), rng)
