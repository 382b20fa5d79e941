"""Labels for the oracle: what each choice on a path went on to earn."""

from typing import NamedTuple

import numpy as np

from maxfollow_ros.arrays import Bools, Floats
from maxfollow_ros.compiled import kernel
from maxfollow_ros.ensemble.switching import NOBODY
from maxfollow_ros.learn.oracle import Examples
from maxfollow_ros.learn.rollouts import Paths


class Objective(NamedTuple):
    """What a value measures. The defaults are the paper's: the plain sum of rewards."""

    discount: float = 1.0  # for each step
    success_bonus: float = 0.0  # added to the reward of each successful step

    def gains(self, paths: Paths) -> Floats:
        """What each row's choice earned while it held."""
        return paths.rewards + self.success_bonus * paths.successes

    def carried(self, paths: Paths) -> Floats:
        """The weight in each row's value of the next row's: 0 on a path's last row."""
        held = np.diff(paths.steps, append=0).clip(min=0)
        return np.where(paths.choices == NOBODY, 0.0, self.discount**held)


def examples_of(paths: Paths, labels: Floats, rows: Bools) -> Examples:
    """The given rows as examples, leaving out those where nothing was chosen."""
    rows = rows & (paths.choices != NOBODY)
    return Examples(paths.observations[rows], paths.steps[rows], paths.choices[rows], labels[rows])


def accumulate(terms: Floats, carried: Floats) -> Floats:
    """The sums `total[i] = terms[i] + carried[i] * total[i + 1]`."""
    totals = terms.astype(np.float64)
    _accumulate_in_place(totals, carried)
    return totals


@kernel
def _accumulate_in_place(totals: Floats, carried: Floats) -> None:
    for row in range(len(totals) - 2, -1, -1):
        totals[row] += carried[row] * totals[row + 1]
