"""Scoring a way of choosing on whole episodes."""

from collections.abc import Sequence

import numpy as np

from maxfollow_ros.arrays import Bools, Floats
from maxfollow_ros.ensemble.score import Score
from maxfollow_ros.ensemble.switching import SwitchingRule, Values
from maxfollow_ros.learn.rollouts import Chooser, Paths, Rollouts, following, switching

_BATCH = 1024  # episodes run together; bounds the memory


def score(rollouts: Rollouts, choose: Chooser, seeds: Sequence[int]) -> Score:
    """Run one episode for each seed."""
    batches = (seeds[start : start + _BATCH] for start in range(0, len(seeds), _BATCH))
    results = [outcomes(rollouts.run(rollouts.reset(batch), choose)) for batch in batches]
    returns, successes = map(np.concatenate, zip(*results, strict=True))
    return Score.of(returns, successes, unstable=len(seeds) - len(returns))


def score_switching(
    rollouts: Rollouts, values: Values, rule: SwitchingRule, seeds: Sequence[int]
) -> Score:
    """Score the max-following policy."""
    return score(rollouts, switching(values, rule), seeds)


def score_alone(rollouts: Rollouts, constituent: int, seeds: Sequence[int]) -> Score:
    """Score one constituent."""
    return score(rollouts, following(np.full(_BATCH, constituent)), seeds)


def outcomes(episodes: Paths) -> tuple[Floats, Bools]:
    """The return of each whole episode, and whether it succeeded."""
    firsts = np.flatnonzero(episodes.steps == 0)
    return np.add.reduceat(episodes.rewards, firsts), np.add.reduceat(
        episodes.successes, firsts
    ) > 0
