"""Counting the simulator steps of a training run, and sharing them out."""

import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from maxfollow_ros.ensemble.score import Score
from maxfollow_ros.learn.rollouts import training_seeds

_SLOW_STEP = 3  # what a step on reference physics takes, where a fast one with its fitting takes 1


class Progress(NamedTuple):
    """How far training is, and how its switcher did at the last check."""

    steps_spent: int = 0
    seconds_left: float = 0  # an estimate
    latest: Score | None = None


class Budget:
    """Tells `report` of every step that is spent.

    Args:
        total: The steps to spend.
        slow_share: The part of them, at the end, that runs on reference physics.
        horizon: Steps in an episode.
        report: It may raise, to cancel.
    """

    def __init__(
        self, total: int, slow_share: float, horizon: int, report: Callable[[Progress], object]
    ) -> None:
        self._total, self._horizon, self._report = total, horizon, report
        self._slow_from = total - self.steps(slow_share)
        self._began: tuple[float, int] | None = None  # the time, and the work done by then
        self.spent = self.reserved = 0
        self.latest: Score | None = None

    @property
    def left(self) -> int:
        """The steps that are neither spent nor reserved."""
        return self._total - self.reserved - self.spent

    def spend(self, steps: int) -> None:
        """Count steps that have been simulated."""
        self.spent += steps
        now, done = time.monotonic(), self._work(self.spent)
        began, done_before = self._began or (now, done)
        self._began = (began, done_before) if steps else self._began  # start-up does not count
        pace = (now - began) / max(done - done_before, 1)
        self._report(Progress(self.spent, pace * (self._work(self._total) - done), self.latest))

    def steps(self, share: float) -> int:
        """A share of the total."""
        return int(share * self._total)

    def seeds(self, share: float, rng: np.random.Generator) -> list[int]:
        """Seeds for as many episodes as a share pays for, and for at least one."""
        return training_seeds(max(self.steps(share) // self._horizon, 1), rng)

    def _work(self, steps: int) -> int:
        return steps + (_SLOW_STEP - 1) * max(steps - self._slow_from, 0)
