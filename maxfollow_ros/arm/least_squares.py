"""Damped least squares for the joint actions, solved one equation at a time.

Adding an equation costs no new factorisation, so an inequality can be enforced once the solution
is seen to break it.
"""

from typing import NamedTuple

import numpy as np

from maxfollow_ros.arm.profile import JOINTS
from maxfollow_ros.arrays import Floats
from maxfollow_ros.compiled import kernel

_FIRM = 3.0  # the weight of an inequality; a metre of the hand's position weighs 1


class Fit(NamedTuple):
    """A solution so far. The caller writes each equation's coefficients into `row`."""

    action: Floats
    row: Floats
    inverse: Floats  # of the normal matrix
    gain: Floats

    @classmethod
    def allocate(cls) -> "Fit":
        """Uninitialised arrays, which kernels cannot make for themselves."""
        return cls(np.empty(JOINTS), np.empty(JOINTS), np.empty((JOINTS, JOINTS)), np.empty(JOINTS))


@kernel
def restart(fit: Fit, damping: float) -> None:
    """Forget every equation but `action = 0`, whose weight is `damping`."""
    fit.action[:] = 0
    fit.inverse[:] = 0
    for joint in range(JOINTS):
        fit.inverse[joint, joint] = 1 / damping**2


@kernel
def equate(fit: Fit, value: float, weight: float) -> None:
    """Add the equation `row @ action = value`, by the Sherman-Morrison formula."""
    for joint in range(JOINTS):
        fit.gain[joint] = _product(fit.inverse[joint], fit.row)
    total = 1 / weight**2 + _product(fit.row, fit.gain)
    miss = value - _product(fit.row, fit.action)
    for joint in range(JOINTS):
        share = fit.gain[joint] / total
        fit.action[joint] += share * miss
        for other in range(JOINTS):
            fit.inverse[joint, other] -= share * fit.gain[other]


@kernel
def bound(fit: Fit, most: float) -> None:
    """Enforce `row @ action <= most`, if the solution breaks it."""
    if _product(fit.row, fit.action) > most + 1e-3:
        equate(fit, most, _FIRM)


@kernel
def bound_joint(fit: Fit, joint: int, sign: float, most: float) -> None:
    """Enforce `sign * action[joint] <= most`, if the solution breaks it."""
    fit.row[:] = 0
    fit.row[joint] = sign
    bound(fit, most)


@kernel
def fastest(fit: Fit) -> int:
    """The joint with the largest action."""
    found = 0
    for joint in range(JOINTS):
        if abs(fit.action[joint]) > abs(fit.action[found]):
            found = joint
    return found


@kernel
def shrink(fit: Fit, most: float) -> None:
    """Scale the action into [-most, most]. Unlike clipping, this keeps the hand's direction."""
    excess = max(abs(fit.action[fastest(fit)]) / most, 1.0)
    for joint in range(JOINTS):
        fit.action[joint] /= excess


@kernel
def _product(a: Floats, b: Floats) -> float:
    total = 0.0
    for joint in range(JOINTS):
        total += a[joint] * b[joint]
    return total
