"""From actions to the motion that the simulated arm would make, within a real arm's limits.

Every plan ends at rest, at a point that the limits allow. So it is always safe to make no new one.
"""

import math
from typing import NamedTuple

import numpy as np

from maxfollow_ros.arm.driver import Driver
from maxfollow_ros.arm.geometry import store
from maxfollow_ros.arm.kinematics import STEP_SIZE, STIFFNESS, hand_pose
from maxfollow_ros.arm.profile import JOINTS
from maxfollow_ros.arrays import Floats
from maxfollow_ros.compiled import kernel

# The rows of a plan. Each joint accelerates evenly from its start to its end, then to its rest.
START, START_SPEED, END, END_SPEED, REST = range(5)

_FREQUENCY = math.sqrt(STIFFNESS)  # rad/s
_OVERRUN = 1.3  # periods for which a plan drives on, so that a late successor finds it unbraked
_MARGIN = 0.02  # rad to keep from the end of a joint's range
_ROUNDING = 1e-12


class Plan(NamedTuple):
    """From `began`, on the steady clock, the joints drive and then brake, for so many seconds."""

    began: float
    driving: float
    braking: float
    rows: Floats  # (5, 7)

    @property
    def ends(self) -> float:
        """When the arm is at rest."""
        return self.began + self.driving + self.braking

    def at(self, now: float) -> Floats:
        """The angles and the speeds: (2, 7)."""
        states = np.empty((2, JOINTS))
        _sample(self, now, states)
        return states


class _Bounds(NamedTuple):
    joints: Floats  # (7, 4): the lowest and highest angle, the top speed, its most change in a plan
    lead: float
    workspace: Floats  # (2, 3)
    chain: Floats


class Reference:
    """Where the arm should be. It adds up its own steps, so the smallest action counts.

    Args:
        driver: The arm, and its limits.
        period: Seconds from one action to the next.
        angles: Where the joints stand still now.
        floor: A height to which the floor of the workspace is raised.
        speed: The share of the trained top speed that no joint passes.
    """

    def __init__(
        self,
        driver: Driver,
        period: float,
        angles: Floats,
        floor: float = -math.inf,
        speed: float = 1.0,
    ) -> None:
        phase = _FREQUENCY * period
        kept = (1 - phase) * math.exp(-phase)  # of a joint's speed, over one step
        self._top_speed = STEP_SIZE * _FREQUENCY * phase * math.exp(-phase) / (1 - kept)
        self._response = (1 - kept) * _OVERRUN
        limits, driving = driver.limits, _OVERRUN * period
        joints = np.c_[
            np.add(driver.ranges, (_MARGIN, -_MARGIN)),
            np.minimum(limits.velocity, speed * self._top_speed),
            np.multiply(limits.acceleration, driving),
        ]
        workspace, chain = np.array(limits.workspace, float), driver.chain
        workspace[0, 2] = max(workspace[0, 2], floor)
        chain[0] = (0, 0, 0, 0, 0, 0, 1)  # the workspace is in the base frame
        self._bounds = _Bounds(joints, limits.lead, workspace, chain)
        # Long enough to brake, and to go on aiming at the same rest, within the acceleration limit.
        braking = max(2 * self._top_speed / min(limits.acceleration) - driving, period)
        self.plan = Plan(-math.inf, driving, braking, np.outer((1, 0, 1, 0, 1), angles))

    def steer(self, action: Floats, measured: Floats, now: float) -> None:
        """Move as each joint's action does in training. `measured` holds the angles."""
        self._replan(action, self._response, measured, now)

    def brake(self, now: float) -> None:
        """Come to rest as soon as the limits allow."""
        self._replan(np.zeros(JOINTS), 1.0, self.plan.rows[REST], now)

    def _replan(self, action: Floats, response: float, measured: Floats, now: float) -> None:
        old, rows = self.plan, np.empty((REST + 1, JOINTS))
        states = old.at(now)
        if _plan(self._bounds, old, states, action, self._top_speed, response, measured, rows):
            self.plan = Plan(now, old.driving, old.braking, rows)


@kernel
def _sample(plan: Plan, now: float, states: Floats) -> None:
    t = now - plan.began
    left = max(plan.began + plan.driving + plan.braking - now, 0.0)
    for joint in range(JOINTS):
        first, last = plan.rows[START_SPEED, joint], plan.rows[END_SPEED, joint]
        if t < plan.driving:
            speed = first + (last - first) * t / plan.driving
            store(states[:, joint], 0, (plan.rows[START, joint] + (first + speed) / 2 * t, speed))
        else:
            speed = last * left / plan.braking
            store(states[:, joint], 0, (plan.rows[REST, joint] - speed / 2 * left, speed))


@kernel
def _plan(
    bounds: _Bounds,
    old: Plan,
    states: Floats,
    action: Floats,
    top_speed: float,
    response: float,
    measured: Floats,
    rows: Floats,
) -> bool:
    """End the driving at the speeds nearest to those wished for. False if the bounds allow none."""
    lever = (old.driving + old.braking) / 2
    for joint in range(JOINTS):
        (angle, speed), (low, high, top, change) = states[:, joint], bounds.joints[joint]
        # A joint that is past a bound may stay there or come back, and is never dragged.
        low = min(max(low, measured[joint] - bounds.lead), old.rows[REST, joint])
        high = max(min(high, measured[joint] + bounds.lead), old.rows[REST, joint])
        coasted = angle + speed * old.driving / 2  # its rest, if it ends the driving at no speed
        wish = speed + response * (top_speed * action[joint] - speed)
        end_speed = min(max(wish, (low - coasted) / lever), (high - coasted) / lever)
        end_speed = min(max(end_speed, speed - change, -top), speed + change, top)
        end, rest = coasted + end_speed * old.driving / 2, coasted + end_speed * lever
        if not low - _ROUNDING <= rest <= high + _ROUNDING:
            return False
        store(rows[:, joint], 0, (angle, speed, end, end_speed, rest))
    hand, before = hand_pose(bounds.chain, rows[REST]), hand_pose(bounds.chain, old.rows[REST])
    for axis in range(3):
        (lowest, highest), was = bounds.workspace[:, axis], before[0][axis]
        if not min(lowest, was) <= hand[0][axis] <= max(highest, was):
            return False
    return True
