"""What rollouts start from, and what they record."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from maxfollow_ros.arrays import Bools, Floats, Ints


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
