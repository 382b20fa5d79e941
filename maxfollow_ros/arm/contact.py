"""Giving way to whatever a stiff arm touches, as the soft arm in training does.

A free arm is on the path that it was sent along, only late. So contact shows as a distance from
that path. The arm then slows, and its commands move to where it is being pushed: it slides along a
wall, and does not press on into it.
"""

import math
from collections.abc import Sequence

import numpy as np

from maxfollow_ros.arm.driver import Servo
from maxfollow_ros.arm.profile import JOINTS
from maxfollow_ros.arrays import Floats
from maxfollow_ros.compiled import kernel

_LOOK_AHEAD = 0.04  # s for which a wrong speed counts as distance; it shows an impact sooner
_STANDSTILL = 0.02  # rad beyond the slack, at which nothing of an action is left
_GIVE = 0.008  # rad beyond the slack, at which a joint yields as for an action of 1

# Contact that lasts is tested: the arm backs off by its error, and waits. An error that stays is no
# obstacle but a load or a slip, to which it would else yield for ever. Seconds, at full speed.
_BACK_OFF, _WAIT, _ACCEPT = 0.32, 0.52, 0.77
_STAYS = 0.8  # of the error

_UNASKED = 0.03  # rad: the most that giving way may move a joint beyond what the actions ask for
_FULL_ACTION = 0.16  # rad/s


class Contact:
    """Feel for it at every step, and then soften that step's action.

    Args:
        servo: How closely the free arm follows.
        period: Seconds from one step to the next.
        angles: Where the joints stand still now.
        speed: The share of the trained speed at which the arm moves.
    """

    def __init__(self, servo: Servo, period: float, angles: Floats, speed: float) -> None:
        self._slack, self._lag = np.array(servo.slack), servo.lag / period
        self._period, self._speed = period, speed
        self._path = np.tile(angles, (math.ceil(self._lag) + 1, 1))  # the newest step first
        self._error, self._load, self._retreat = np.zeros((3, JOINTS))
        self._slacks = self._worst = 0.0  # the error in slacks: now, and at most while backing off
        self._lasted = 0.0
        self._allowance = self._whole_allowance = _UNASKED / (_FULL_ACTION * period)  # in actions

    @property
    def is_felt(self) -> bool:
        """Whether something held the arm back at the last step."""
        return self._lasted > 0

    def feel(self, planned: Floats, measured: Floats) -> None:
        """Compare the angles and speeds (2, 7) with the plan's."""
        self._slacks = _compare(
            self._path, self._lag, self._load, self._slack, planned, measured, self._error
        )
        if self._slacks <= 1:
            self._lasted = 0.0
        elif self._lasted > _ACCEPT:
            self._load += self._error * (self._slacks > _STAYS * self._worst)
            self._lasted = 0.0
        else:
            self._worst = max(self._slacks, self._worst * (self._lasted > _BACK_OFF))
            self._lasted += self._period * self._speed

    def soften(self, action: Sequence[float]) -> Floats:
        """The joints' actions (7,), less what pushes on. They may then be beyond [-1, 1]."""
        asked, softened = max(map(abs, action)), np.array(action)
        if self.is_felt:
            softened = self._give_way(softened)
            # Bad reports or a load can feign contact for ever, but cannot move an idle arm far.
            wanted, allowed = np.abs(softened).max(), asked + self._allowance
            if (used := min(wanted, self._speed)) > allowed:
                softened, used = softened * (allowed / wanted), allowed
            self._allowance -= used
        self._allowance = min(self._allowance + asked, self._whole_allowance)
        return softened

    def _give_way(self, action: Floats) -> Floats:
        if self._lasted > _WAIT:
            return np.zeros(JOINTS)
        if self._lasted > _BACK_OFF:
            return self._retreat
        self._retreat = -self._error * self._speed / (_FULL_ACTION * (_WAIT - _BACK_OFF))
        excess = self._error * (1 - 1 / self._slacks)
        return action * max(1 - np.abs(excess).max() / _STANDSTILL, 0) - excess / _GIVE


@kernel
def _compare(
    path: Floats,
    lag: float,
    load: Floats,
    slack: Floats,
    planned: Floats,
    measured: Floats,
    error: Floats,
) -> float:
    """Extend the path, and find the way from the arm to the nearest point of its last `lag` steps.

    Returns the most slacks that any joint is off by.
    """
    for joint in range(JOINTS):
        for step in range(len(path) - 1, 0, -1):
            path[step, joint] = path[step - 1, joint]
        path[0, joint] = _ahead(planned[:, joint])
    nearest = math.inf
    for step in range(len(path) - 1):
        newer, older = path[step], path[step + 1]
        along = length = square = 0.0
        for joint in range(JOINTS):
            way = _ahead(measured[:, joint]) + load[joint] - newer[joint]
            span = older[joint] - newer[joint]
            along, length, square = along + way * span, length + span**2, square + way**2
        share = min(max(along / length, 0.0), lag - step, 1.0) if length else 0.0
        if (square := square - share * (2 * along - share * length)) < nearest:
            nearest = square
            for joint in range(JOINTS):
                point = newer[joint] + share * (older[joint] - newer[joint])
                error[joint] = point - _ahead(measured[:, joint]) - load[joint]
    slacks = 0.0
    for joint in range(JOINTS):
        if error[joint] * load[joint] < 0:  # the load has lessened
            relief = math.copysign(min(abs(error[joint]), abs(load[joint])), load[joint])
            load[joint], error[joint] = load[joint] - relief, error[joint] + relief
        slacks = max(slacks, abs(error[joint]) / slack[joint])
    return slacks


@kernel
def _ahead(state: Floats) -> float:
    return state[0] + _LOOK_AHEAD * state[1]
