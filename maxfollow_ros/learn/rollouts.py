"""Running constituents in a simulator, one choice at a time."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from maxfollow_ros.arrays import Bools, Floats, Ints
from maxfollow_ros.ensemble.constituents import Constituents
from maxfollow_ros.ensemble.switching import NOBODY, SwitchingRule, Values
from maxfollow_ros.settings import FIRST_TRAINING_SEED
from maxfollow_ros.sim.interface import Simulator


def training_seeds(count: int, rng: np.random.Generator) -> list[int]:
    """Seeds of episodes that evaluation never runs."""
    return rng.integers(FIRST_TRAINING_SEED, 2**63, count).tolist()


class Moment(NamedTuple):
    """The paths that are about to choose."""

    paths: Ints
    observations: Floats
    steps: Ints
    incumbents: Ints


Chooser = Callable[[Moment], Ints]


def switching(values: Values, rule: SwitchingRule) -> Chooser:
    """The max-following policy for some values."""
    return lambda now: rule.choose(values(now.observations, now.steps), now.steps, now.incumbents)


def following(constituents: Ints) -> Chooser:
    """Path i follows `constituents[i]` throughout."""
    return lambda now: constituents[now.paths]


class Snapshots(NamedTuple):
    """Simulator states, with how far into its episode each one is."""

    states: Floats
    steps: Ints

    def take(self, rows: Ints | Bools) -> "Snapshots":
        """Copies of some of them."""
        return Snapshots(self.states[rows], self.steps[rows])


class Paths(NamedTuple):
    """Paths laid end to end, with a row for each choice and a last row for where the path led."""

    path: Ints
    states: Floats
    steps: Ints
    observations: Floats
    ended: Bools  # the episode is over at this row
    choices: Ints  # NOBODY on a path's last row
    rewards: Floats  # summed over the steps for which the choice held
    successes: Ints  # how many of those steps succeeded

    @classmethod
    def join(cls, parts: Sequence["Paths"]) -> "Paths":
        """One after another."""
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def take(self, rows: Ints | Bools) -> "Paths":
        """Copies of some rows."""
        return Paths._make(column[rows] for column in self)

    def snapshots(self, rows: Ints | Bools) -> Snapshots:
        """The states of some rows, to branch from."""
        return Snapshots(self.states[rows], self.steps[rows])


class Rollouts:
    """Runs paths in one simulator.

    Args:
        simulator: Where to run.
        constituents: What to choose among.
        hold: For how many steps each choice holds.
        on_steps: Told the number of simulator steps just spent. It may raise, to cancel.
    """

    def __init__(
        self,
        simulator: Simulator,
        constituents: Constituents,
        hold: int = 1,
        on_steps: Callable[[int], object] = lambda count: None,
    ) -> None:
        self.simulator, self.constituents, self.hold = simulator, constituents, hold
        self.horizon = simulator.spec.horizon
        self.unstable_paths = 0
        self._on_steps = on_steps

    def whole_choices(self, steps: float) -> int:
        """A number of steps, rounded up to where a choice falls or the episode ends."""
        return min(math.ceil(steps / self.hold) * self.hold, self.horizon)

    def reset(self, seeds: Iterable[int]) -> Snapshots:
        """The start of an episode for each seed."""
        states = self.simulator.reset(seeds)
        return Snapshots(states, np.zeros(len(states), int))

    def run(self, starts: Snapshots, choose: Chooser, until: Ints | None = None) -> Paths:
        """Run a path from each start, to its step in `until` or to the end of its episode.

        A path on which the simulation goes unstable is counted, and left out whole.
        """
        count = len(starts.steps)
        until = np.full(count, self.horizon) if until is None else until
        observations, ended = self.simulator.observe(starts.states), starts.steps >= self.horizon
        now = _last_rows(np.arange(count), starts, observations, ended)
        (incumbents, leaves), stable = np.full((2, count), NOBODY), np.ones(count, bool)
        rows = [now]
        while len(going := np.flatnonzero(~now.ended & (now.steps < until[now.path]))):
            paths = now.path[going]
            moment = Moment(paths, now.observations[going], now.steps[going], incumbents[paths])
            now.choices[going] = incumbents[paths] = choose(moment)
            now = self._hold_choices(now, going, leaves, stable)
            rows.append(now)
        self.unstable_paths += int((~stable).sum())
        joined = Paths.join(rows)
        order = np.argsort(joined.path, kind="stable")
        return joined.take(order[stable[joined.path[order]]])

    def _hold_choices(self, now: Paths, going: Ints, leaves: Ints, stable: Bools) -> Paths:
        """Add what the choices earn to their rows, and return the rows that they lead to."""
        starts = now.snapshots(going)
        after = _last_rows(now.path[going], starts, now.observations[going], now.ended[going])
        live = np.arange(len(going))
        for _ in range(self.hold):
            states, rows = after.states[live], going[live]
            seen, paths = after.observations[live], now.path[rows]
            leaves[paths] = self.constituents.resolve(
                seen, after.steps[live], now.choices[rows], leaves[paths]
            )
            actions = self.constituents.act(seen, leaves[paths])
            step = self.simulator.step(states, actions)
            self._on_steps(len(live))
            now.rewards[rows] += step.rewards
            now.successes[rows] += step.successes
            stable[paths] = ~step.unstable
            after.states[live], after.observations[live] = states, step.observations
            after.steps[live] += 1
            after.ended[live] = (
                step.terminated | step.unstable | (after.steps[live] >= self.horizon)
            )
            if not len(live := live[~after.ended[live]]):
                break
        return after


def _last_rows(path: Ints, at: Snapshots, observations: Floats, ended: Bools) -> Paths:
    count = len(path)
    nothing_yet = np.full(count, NOBODY), np.zeros(count), np.zeros(count, int)
    return Paths(path, at.states, at.steps, observations, ended, *nothing_yet)
