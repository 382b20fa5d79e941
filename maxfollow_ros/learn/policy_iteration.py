"""Policy iteration, with the constituents as its actions.

MaxIteration learns the value of following constituent k to the end. This learns the value of
following k for one choice and the switcher after it, so it can take a step that pays only later.
"""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from maxfollow_ros.ensemble.switching import SwitchingRule
from maxfollow_ros.learn.exploration import explore
from maxfollow_ros.learn.oracle import Examples, Oracle
from maxfollow_ros.learn.paths import Paths
from maxfollow_ros.learn.returns import Objective, examples_of, lambda_returns
from maxfollow_ros.learn.rollouts import Rollouts, switching

# Lambda, where what followed a choice fell short of the fitted values and where it beat them. Bad
# luck is often exploration's own doing, and a rare success should reach the choices before it.
_TRUST = (0.65, 0.9)
_FITS_A_ROUND = 2
_RECENT_ROUNDS = 20  # detours start from the states of these


def policy_iteration(
    rounds: Iterable[tuple[Rollouts, int]],
    oracle: Oracle,
    rule: SwitchingRule,
    earlier: Sequence[Paths],
    rng: np.random.Generator,
    objective: Objective = Objective(),
) -> Iterator[Paths]:
    """Improve the switcher of a fitted oracle, yielding each round's paths once they are fitted.

    Args:
        rounds: For each round, where to run and how many steps to spend at most.
        oracle: Holds the values, which come from MaxIteration at first.
        rule: How values decide.
        earlier: The paths of each round so far.
        rng: Draws the episodes and the exploration.
        objective: What a value measures.
    """
    history, switcher = list(earlier), switching(oracle.values, rule)
    for rollouts, budget in rounds:
        paths = explore(rollouts, switcher, Paths.join(history[-_RECENT_ROUNDS:]), budget, rng)
        history.append(paths)
        experience = Paths.join(history)
        for _ in range(_FITS_A_ROUND):
            oracle.fit(relabel(experience, oracle, objective))
        yield paths


def relabel(paths: Paths, oracle: Oracle, objective: Objective) -> Examples:
    """Peng's lambda-return of every choice, under the present values.

    It keeps what followed a choice even where the switcher would now choose otherwise. That errs
    low, which offsets the optimism of a maximum over fitted values; cutting it off diverges.
    """
    best = oracle.values(paths.observations, paths.steps).max(axis=1)
    return examples_of(paths, lambda_returns(paths, objective, best, _TRUST))
