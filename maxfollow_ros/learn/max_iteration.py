"""MaxIteration: Algorithm 1 of Hussing et al., NeurIPS 2024.

    for h = 0 .. H-1:                              a `Round`, with its hand-over step
        for k = 1 .. K:
            draw states from mu_h                  `branch`: the switcher so far for h steps, then k
            label each with the return of pi^k     `label`
            fit V_h^k by squared-error regression  `oracle.fit`
    act as the argmax over k of V_h^k              `SwitchingRule`

The exact and the practical form differ only in their rounds.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from maxfollow_ros.arrays import Floats, Ints
from maxfollow_ros.ensemble.switching import SwitchingRule
from maxfollow_ros.learn.oracle import Examples, Oracle
from maxfollow_ros.learn.paths import Paths
from maxfollow_ros.learn.returns import Objective, examples_of, lambda_returns
from maxfollow_ros.learn.rollouts import Chooser, Rollouts, following, switching, training_seeds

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
    rounds: Iterable[Round],
    oracle: Oracle,
    rule: SwitchingRule,
    objective: Objective = Objective(),
    earlier: Sequence[Examples] = (),
) -> Iterator[tuple[Paths, Examples]]:
    """Fit the constituents' values, yielding each round's branches and examples once fitted."""
    switcher, remembered = switching(oracle.values, rule), list(earlier)
    for this in rounds:
        branches = (branch if this.rollouts.has_snapshots else replay)(this, switcher)
        examples = label(this, branches, objective)
        oracle.fit(Examples.join([*remembered, examples]))
        if this.remembered:
            remembered.append(examples)
        yield branches, examples


def branch(this: Round, switcher: Chooser) -> Paths:
    """Let every constituent take over from the same states, so that labels differ by it alone."""
    rollouts = this.rollouts
    led = rollouts.run(rollouts.reset(this.seeds), switcher, until=this.hand_overs.max(axis=1))
    at_hand_over = (led.steps[:, None] == this.hand_overs[led.path]).any(axis=1) & ~led.ended
    rows, constituents = _with_each_constituent(np.flatnonzero(at_hand_over), rollouts)
    starts = led.snapshots(rows)
    return rollouts.run(starts, following(constituents), until=starts.steps + this.lookahead)


def replay(this: Round, switcher: Chooser) -> Paths:
    """The same without snapshots: the switcher runs again from the seed for every branch."""
    rollouts = this.rollouts
    cells, constituents = _with_each_constituent(np.arange(this.hand_overs.size), rollouts)
    seeds = np.repeat(this.seeds, this.hand_overs.shape[1])[cells]
    hand_overs = this.hand_overs.ravel()[cells]
    paths = rollouts.run(
        rollouts.reset(seeds.tolist()),
        lambda now: np.where(
            now.steps < hand_overs[now.paths], switcher(now), constituents[now.paths]
        ),
        until=hand_overs + this.lookahead,
    )
    return paths.take(paths.steps >= hand_overs[paths.path])


def _with_each_constituent(items: Ints, rollouts: Rollouts) -> tuple[Ints, Ints]:
    count = len(rollouts.constituents)
    return items.repeat(count), np.tile(np.arange(count), len(items))


def label(this: Round, branches: Paths, objective: Objective) -> Examples:
    """What the early states of each branch went on to earn."""
    labels = lambda_returns(branches, objective, _tails(branches, objective, this.rollouts))
    handed_over = branches.steps[np.searchsorted(branches.path, branches.path)]
    return examples_of(branches, labels, branches.steps < handed_over + this.labelled)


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


def spread_round(rollouts: Rollouts, budget: int, length: float, rng: np.random.Generator) -> Round:
    """A round of at most `budget` steps, with hand-overs spread over episodes of about `length`."""
    horizon, constituents = rollouts.horizon, len(rollouts.constituents)
    if rollouts.has_snapshots:
        lookahead = rollouts.whole_choices(_LOOKAHEAD * horizon)
        branching, labelled = constituents * lookahead, -(-lookahead // 2)
        count = np.clip((budget - horizon) // branching, 1, _HAND_OVERS_AN_EPISODE)
        episodes = budget // (horizon + count * branching)
    else:  # a branch costs an episode, so it is run and labelled to the end
        lookahead = labelled = horizon
        count, episodes = 1, budget // (constituents * horizon)
    spread = (np.arange(count) + rng.random((episodes, count))) / count
    hand_overs = (spread**_EARLINESS * length).astype(int) // rollouts.hold * rollouts.hold
    return Round(rollouts, training_seeds(episodes, rng), hand_overs, lookahead, labelled)
