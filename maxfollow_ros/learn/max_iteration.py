"""MaxIteration: Algorithm 1 of Hussing et al., NeurIPS 2024.

    for h = 0 .. H-1:                              a `Round`, with its hand-over step
        for k = 1 .. K:
            draw states from mu_h                  `roll_in`: the switcher so far, for h steps
            label each with the return of pi^k     `roll_out`
            fit V_h^k by squared-error regression  `oracle.fit`
    act as the argmax over k of V_h^k              `SwitchingRule`

The exact and the practical form differ only in their rounds.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from maxfollow_ros.arrays import Floats, Ints
from maxfollow_ros.ensemble.switching import SwitchingRule
from maxfollow_ros.learn.oracle import Examples, Oracle
from maxfollow_ros.learn.returns import Objective, examples_of, lambda_returns
from maxfollow_ros.learn.rollouts import (
    Chooser,
    Paths,
    Rollouts,
    Snapshots,
    following,
    switching,
    training_seeds,
)

_HAND_OVERS_AN_EPISODE = 4
_LOOKAHEAD = 0.3  # of the horizon
_EARLINESS = 2  # hand-overs crowd towards the start, where a choice has more to decide


class Round(NamedTuple):
    """The episodes behind one fit."""

    rollouts: Rollouts
    seeds: list[int]
    hand_overs: Ints  # (episodes, n): the steps at which each episode branches
    lookahead: int  # for how many steps a branch runs
    labelled: int  # for how many of those its states become examples
    remembered: bool = True  # whether later fits see these examples too


def max_iteration(
    rounds: Iterable[Round], oracle: Oracle, rule: SwitchingRule, objective: Objective = Objective()
) -> Iterator[Paths]:
    """Fit the constituents' values, yielding each round's branches once they are fitted."""
    switcher = switching(oracle.values, rule)
    earlier: list[Examples] = []
    for this in rounds:
        starts = roll_in(this, switcher)
        branches, examples = roll_out(this, starts, objective)
        oracle.fit(Examples.join([*earlier, examples]))
        if this.remembered:
            earlier.append(examples)
        yield branches


def roll_in(this: Round, switcher: Chooser) -> Snapshots:
    """The states that the switcher reaches at the hand-over steps."""
    rollouts = this.rollouts
    paths = rollouts.run(rollouts.reset(this.seeds), switcher, until=this.hand_overs.max(axis=1))
    at_hand_over = (paths.steps[:, None] == this.hand_overs[paths.path]).any(axis=1)
    return paths.snapshots(at_hand_over & ~paths.ended)


def roll_out(this: Round, starts: Snapshots, objective: Objective) -> tuple[Paths, Examples]:
    """Let every constituent take over from every start, so that labels differ by it alone."""
    rollouts = this.rollouts
    origins, constituents = np.indices((len(starts.steps), len(rollouts.constituents))).reshape(
        2, -1
    )
    starts = starts.take(origins)
    paths = rollouts.run(starts, following(constituents), until=starts.steps + this.lookahead)
    labels = lambda_returns(paths, objective, _tails(paths, objective, rollouts))
    return paths, examples_of(paths, labels, paths.steps < starts.steps[paths.path] + this.labelled)


def _tails(paths: Paths, objective: Objective, rollouts: Rollouts) -> Floats:
    """Where a branch stops early, its constituent is taken to go on earning what it last did."""
    weights = np.cumsum(objective.discount ** np.arange(0, rollouts.horizon, rollouts.hold))
    choices_left = (rollouts.horizon - paths.steps - 1) // rollouts.hold
    return np.roll(objective.gains(paths), 1) * weights[choices_left]


def exact_rounds(rollouts: Rollouts, episodes: int, rng: np.random.Generator) -> Iterator[Round]:
    """The paper's rounds: one for each step, fitted only on the states of that step."""
    for step in range(rollouts.horizon):
        seeds, hand_overs = training_seeds(episodes, rng), np.full((episodes, 1), step)
        yield Round(rollouts, seeds, hand_overs, rollouts.horizon, labelled=1, remembered=False)


def warm_up_round(rollouts: Rollouts, seeds: list[int]) -> Round:
    """Each constituent alone, for whole episodes."""
    return Round(
        rollouts, seeds, np.zeros((len(seeds), 1), int), rollouts.horizon, rollouts.horizon
    )


def spread_round(rollouts: Rollouts, budget: int, rng: np.random.Generator) -> Round:
    """A round of at most `budget` steps, with hand-overs spread over each episode."""
    lookahead = rollouts.whole_choices(_LOOKAHEAD * rollouts.horizon)
    branching = len(rollouts.constituents) * lookahead
    count = np.clip((budget - rollouts.horizon) // branching, 1, _HAND_OVERS_AN_EPISODE)
    episodes = budget // (rollouts.horizon + count * branching)
    spread = (np.arange(count) + rng.random((episodes, count))) / count
    hand_overs = (
        (spread**_EARLINESS * rollouts.horizon).astype(int) // rollouts.hold * rollouts.hold
    )
    return Round(rollouts, training_seeds(episodes, rng), hand_overs, lookahead, -(-lookahead // 2))
