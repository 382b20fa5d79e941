"""Scoring a way of choosing on whole episodes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from maxfollow_ros.arrays import Floats
from maxfollow_ros.ensemble.ensemble import Ensemble
from maxfollow_ros.ensemble.score import Score
from maxfollow_ros.learn.paths import Paths
from maxfollow_ros.learn.rollouts import Chooser, Rollouts, switching

_BATCH = 1024  # episodes run together; bounds the memory


class Episodes(NamedTuple):
    """Each seed's return and success, both NaN if it went unstable, and the first paths."""

    returns: Floats
    successes: Floats
    sample: Paths

    @property
    def score(self) -> Score:
        """The means."""
        return Score.of(self.returns, self.successes)


def play(rollouts: Rollouts, choose: Chooser, seeds: Sequence[int]) -> Episodes:
    """Run one episode for each seed. `choose` may use a random generator of its own."""
    found = []
    for start in reversed(range(0, len(seeds), _BATCH)):
        batch = seeds[start : start + _BATCH]
        paths = rollouts.run(rollouts.reset(batch), choose)
        found.append(outcomes(paths, len(batch)))
    returns, successes = np.hstack(found[::-1])
    return Episodes(returns, successes, paths)


def play_alone(rollouts: Rollouts, constituent: int, seeds: Sequence[int]) -> Episodes:
    """Follow one constituent."""
    return play(rollouts, lambda now: np.full(len(now.paths), constituent), seeds)


def play_ensemble(rollouts: Rollouts, ensemble: Ensemble, seeds: Sequence[int]) -> Episodes:
    """Follow the highest value."""
    return play(rollouts, switching(ensemble.networks.values, ensemble.rule), seeds)


def outcomes(episodes: Paths, count: int) -> Floats:
    """The return and success of each of N whole episodes, or NaN for a missing one: (2, N)."""
    returns, successes, rows = (
        np.bincount(episodes.path, column, count)
        for column in (episodes.rewards, episodes.successes, None)
    )
    return np.where(rows, [returns, successes > 0], np.nan)
