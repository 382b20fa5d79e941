"""Labels for the oracle: what each choice on a path went on to earn."""

from typing import NamedTuple

import numpy as np

from maxfollow_ros.arrays import Bools, Floats
from maxfollow_ros.compiled import kernel
from maxfollow_ros.ensemble.switching import NOBODY
from maxfollow_ros.learn.oracle import Examples
from maxfollow_ros.learn.paths import Paths


class Objective(NamedTuple):
    """What a value measures. The defaults are the paper's: the plain sum of rewards."""

    discount: float = 1.0  # for each step
    success_bonus: float = 0.0  # added to the reward of each successful step

    def gains(self, paths: Paths) -> Floats:
        """What each row's choice earned while it held."""
        return paths.rewards + self.success_bonus * paths.successes


def examples_of(paths: Paths, labels: Floats, rows: Bools | bool = True) -> Examples:
    """The rows as examples, leaving out those where nothing was chosen."""
    kept = (paths.choices != NOBODY) & rows
    return Examples(paths.observations[kept], paths.steps[kept], paths.choices[kept], labels[kept])


def lambda_returns(
    paths: Paths, objective: Objective, estimates: Floats, trust: tuple[float, float] = (1.0, 1.0)
) -> Floats:
    """What each row went on to earn, blended at every later row with an estimate of that.

    Args:
        paths: The rows.
        objective: What counts as earned.
        estimates: The value of each row's state. A path that was cut short ends on its estimate.
        trust: Lambda, the weight of what happened: where it fell short, and where it did better.
    """
    is_last = paths.choices == NOBODY
    estimates = np.where(paths.ended, 0.0, estimates).astype(np.float64)
    totals = np.where(is_last, estimates, objective.gains(paths))
    discounts = ~is_last * objective.discount ** np.diff(paths.steps, append=0).clip(min=0)
    _add_futures(totals, discounts, estimates, trust)
    return totals


@kernel
def _add_futures(
    totals: Floats, discounts: Floats, estimates: Floats, trust: tuple[float, float]
) -> None:
    for row in range(len(totals) - 2, -1, -1):
        surprise = totals[row + 1] - estimates[row + 1]
        weight = trust[1] if surprise > 0 else trust[0]
        totals[row] += discounts[row] * (estimates[row + 1] + weight * surprise)
