"""Ways of combining the constituents that learn little or nothing."""

import itertools
from collections.abc import Sequence

import numpy as np

from maxfollow_ros.learn.evaluation import outcomes, play_alone
from maxfollow_ros.learn.rollouts import Chooser, Rollouts, following, training_seeds

_HAND_OVER_STEPS = (50, 100, 150, 200, 300)
_TRIALS, _FINALISTS, _FINAL_TRIALS = 2, 16, 24  # episodes


def at_random(count: int, rng: np.random.Generator) -> Chooser:
    """Any constituent, at each choice."""
    return lambda now: rng.integers(count, size=len(now.paths))


def best_from_each_start(rollouts: Rollouts, seeds: Sequence[int]) -> Chooser:
    """Try every constituent from each episode's start, and then follow the one that did best."""
    tries = [play_alone(rollouts, k, seeds) for k in range(len(rollouts.constituents))]
    merits = [each.successes + each.returns / rollouts.horizon for each in tries]
    return following(np.nan_to_num(merits).argmax(axis=0))


def best_hand_over(rollouts: Rollouts, rng: np.random.Generator) -> Chooser:
    """The best "this one until that step, then that one", found on training episodes."""
    pairs = itertools.permutations(range(len(rollouts.constituents)), 2)
    plans = np.array([(*pair, step) for pair in pairs for step in _HAND_OVER_STEPS])
    for trials, kept in ((_TRIALS, _FINALISTS), (_FINAL_TRIALS, 1)):
        starts = rollouts.reset(training_seeds(trials, rng) * len(plans))
        episodes = rollouts.run(starts, _hand_over(plans.repeat(trials, axis=0)))
        returns, successes = outcomes(episodes, len(plans) * trials)
        merit = np.nansum((successes + returns / rollouts.horizon).reshape(-1, trials), axis=1)
        plans = plans[np.argsort(-merit)[:kept]]
    first, second, step = plans[0]
    return lambda now: np.where(now.steps < step, first, second)


def _hand_over(plans: np.ndarray) -> Chooser:
    """Path i keeps to `plans[i]`: first constituent, second constituent, step."""
    first, second, step = plans.T
    return lambda now: np.where(now.steps < step[now.paths], first[now.paths], second[now.paths])
