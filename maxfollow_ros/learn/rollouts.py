"""Running constituents in a simulator, one choice at a time."""

import math
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from maxfollow_ros.arrays import Bools, Floats, Ints
from maxfollow_ros.ensemble.constituents import Constituents
from maxfollow_ros.ensemble.switching import NOBODY, SwitchingRule, Values
from maxfollow_ros.learn.paths import Paths, Snapshots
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
    rng: np.random.Generator | None  # for a chooser that draws


Chooser = Callable[[Moment], Ints]


def switching(values: Values, rule: SwitchingRule) -> Chooser:
    """The max-following policy for some values."""
    return lambda now: rule.choose(values(now.observations, now.steps), now.steps, now.incumbents)


def following(constituents: Ints) -> Chooser:
    """Path i follows `constituents[i]` throughout."""
    return lambda now: constituents[now.paths]


class Batch(NamedTuple):
    """Paths that run side by side in one simulator: their numbers, starts and last steps."""

    paths: Ints
    starts: Snapshots
    until: Ints
    rng: np.random.Generator | None

    def split(self, count: int) -> list["Batch"]:
        """At most `count` batches. Neighbouring paths cost alike, so they are dealt out in turn."""
        hands = (np.arange(first, len(self.paths), count) for first in range(count))
        return [
            Batch(self.paths[rows], self.starts.take(rows), self.until[rows], self.rng)
            for rows in hands
            if len(rows)
        ]


class Walked(NamedTuple):
    """A batch's rows in the order of time, and the numbers of the paths that went unstable."""

    rows: Paths
    unstable: Ints


class Rollouts:
    """Runs paths in one simulator.

    Args:
        simulator: Where to run.
        constituents: What to choose among.
        hold: For how many steps each choice holds.
    """

    def __init__(self, simulator: Simulator, constituents: Constituents, hold: int = 1) -> None:
        self.simulator, self.constituents, self.hold = simulator, constituents, hold
        self.horizon, self.has_snapshots = simulator.spec.horizon, simulator.capacity is None
        self.unstable_paths = 0
        # Told the number of simulator steps just spent. It may raise, to cancel.
        self.on_steps: Callable[[int], object] = lambda count: None

    def whole_choices(self, steps: float) -> int:
        """A number of steps, rounded up to where a choice falls or the episode ends."""
        return min(math.ceil(steps / self.hold) * self.hold, self.horizon)

    def reset(self, seeds: Iterable[int]) -> Snapshots:
        """The start of an episode for each seed."""
        states = self.simulator.reset(seeds)
        return Snapshots(states, np.zeros(len(states), int))

    def run(
        self,
        starts: Snapshots,
        choose: Chooser,
        until: Ints | None = None,
        rng: np.random.Generator | None = None,
    ) -> Paths:
        """Run a path from each start, to its step in `until` or to the end of its episode.

        A path on which the simulation goes unstable is counted, and left out whole.
        """
        count = len(starts.steps)
        until = np.full(count, self.horizon) if until is None else until
        rows, unstable = zip(
            *self.share(Batch(np.arange(count), starts, until, rng), choose), strict=True
        )
        joined, broken = Paths.join(rows), np.concatenate(unstable)
        self.unstable_paths += len(broken)
        order = np.argsort(joined.path, kind="stable")
        return joined.take(order[~np.isin(joined.path[order], broken)])

    def share(self, batch: Batch, choose: Chooser) -> list[Walked]:
        """Walk a batch of any size, in as many parts as that takes."""
        capacity = self.simulator.capacity
        parts = batch.split(math.ceil(len(batch.paths) / capacity)) if capacity else []
        return [self._walk(part, choose) for part in parts or [batch]]

    def _walk(self, batch: Batch, choose: Chooser) -> Walked:
        starts, count = batch.starts, len(batch.paths)
        observations, ended = self.simulator.observe(starts.states), starts.steps >= self.horizon
        now = _last_rows(np.arange(count), starts, observations, ended)
        (incumbents, leaves), stable = np.full((2, count), NOBODY), np.ones(count, bool)
        rows = [now]
        while len(going := np.flatnonzero(~now.ended & (now.steps < batch.until[now.path]))):
            own = now.path[going]
            seen, steps = now.observations[going], now.steps[going]
            moment = Moment(batch.paths[own], seen, steps, incumbents[own], batch.rng)
            now.choices[going] = incumbents[own] = choose(moment)
            now = self._hold_choices(now, going, leaves, stable)
            rows.append(now)
        joined = Paths.join(rows)
        return Walked(joined._replace(path=batch.paths[joined.path]), batch.paths[~stable])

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
            self.on_steps(len(live))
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
