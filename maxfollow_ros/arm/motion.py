"""From actions to the motion that the simulated arm would make, within a real arm's limits.

Every plan ends at rest, at a point that the limits allow. So it is always safe to make no new one.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from maxfollow_ros.arm.driver import Driver
from maxfollow_ros.arm.kinematics import STEP_SIZE, STIFFNESS, hand_pose

_FREQUENCY = math.sqrt(STIFFNESS)  # rad/s
_OVERRUN = 1.3  # periods for which a plan drives on, so that a late successor finds it unbraked
_MARGIN = 0.02  # rad to keep from the end of a joint's range
_ROUNDING = 1e-12


class Leg(NamedTuple):
    """One joint's part in a plan: it accelerates evenly from `start` to `end`, then to `rest`."""

    start: float
    start_speed: float
    end: float
    end_speed: float
    rest: float


class Plan(NamedTuple):
    """From `began`, on the steady clock, the joints drive and then brake, for so many seconds."""

    began: float
    driving: float
    braking: float
    legs: Sequence[Leg]

    @property
    def ends(self) -> float:
        """When the arm is at rest."""
        return self.began + self.driving + self.braking

    def at(self, now: float) -> list[tuple[float, float]]:
        """Each joint's angle and speed."""
        if (t := now - self.began) < self.driving:
            share = t / self.driving
            return [
                (start + (first + (last - first) * share / 2) * t, first + (last - first) * share)
                for start, first, _, last, _ in self.legs
            ]
        left = max(self.ends - now, 0.0)
        share = left / self.braking
        return [(rest - last * share * left / 2, last * share) for _, _, _, last, rest in self.legs]


class Reference:
    """Where the arm should be. It adds up its own steps, so the smallest action counts.

    Args:
        driver: The arm, and its limits.
        period: Seconds from one action to the next.
        angles: Where the joints stand still now.
        floor: A height to which the floor of the workspace is raised.
    """

    def __init__(
        self, driver: Driver, period: float, angles: Sequence[float], floor: float = -math.inf
    ) -> None:
        phase = _FREQUENCY * period
        kept = (1 - phase) * math.exp(-phase)  # of a joint's speed, over one step
        self._top_speed = STEP_SIZE * _FREQUENCY * phase * math.exp(-phase) / (1 - kept)
        self._response = (1 - kept) * _OVERRUN
        limits, driving = driver.limits, _OVERRUN * period
        (x, y, z), highest = limits.workspace
        self._lead, self._workspace = limits.lead, ((x, y, max(z, floor)), highest)
        self._limits = [
            (low + _MARGIN, high - _MARGIN, min(speed, self._top_speed), acceleration * driving)
            for (low, high), speed, acceleration in zip(
                driver.ranges, limits.velocity, limits.acceleration, strict=True
            )
        ]
        self._chain = driver.chain
        self._chain[0] = (0, 0, 0, 0, 0, 0, 1)  # the workspace is in the base frame
        self._hand = self._hand_at(angles)
        # Long enough to brake, and to go on aiming at the same rest, within the acceleration limit.
        braking = max(2 * self._top_speed / min(limits.acceleration) - driving, period)
        legs = [Leg(angle, 0.0, angle, 0.0, angle) for angle in angles]
        self.plan = Plan(-math.inf, driving, braking, legs)

    def steer(self, action: Sequence[float], measured: Sequence[float], now: float) -> None:
        """Move as each joint's action, within [-1, 1], does in training."""
        states = self.plan.at(now)
        wishes = [
            speed + self._response * (self._top_speed * push - speed)
            for (_, speed), push in zip(states, action, strict=True)
        ]
        self._replan(states, wishes, measured, now)

    def brake(self, now: float) -> None:
        """Come to rest as soon as the limits allow."""
        rests = [leg.rest for leg in self.plan.legs]
        self._replan(self.plan.at(now), [0.0] * len(rests), rests, now)

    def _replan(
        self,
        states: Sequence[tuple[float, float]],
        wishes: Sequence[float],
        measured: Sequence[float],
        now: float,
    ) -> None:
        """End the driving at the speeds nearest to those wished for, or else keep the old plan."""
        _, driving, braking, old_legs = self.plan
        lever, lead, legs = (driving + braking) / 2, self._lead, []
        for (angle, speed), wish, actual, old, (low, high, top, change) in zip(
            states, wishes, measured, old_legs, self._limits, strict=True
        ):
            # A joint that is past a bound may stay there or come back, and is never dragged.
            low = min(max(low, actual - lead), old.rest)
            high = max(min(high, actual + lead), old.rest)
            coasted = angle + speed * driving / 2  # its rest, if it ends the driving at no speed
            end_speed = min(max(wish, (low - coasted) / lever), (high - coasted) / lever)
            end_speed = min(max(end_speed, speed - change, -top), speed + change, top)
            rest = coasted + end_speed * lever
            if not low - _ROUNDING <= rest <= high + _ROUNDING:
                return
            legs.append(Leg(angle, speed, coasted + end_speed * driving / 2, end_speed, rest))
        hand = self._hand_at([leg.rest for leg in legs])
        for new, before, lowest, highest in zip(hand, self._hand, *self._workspace, strict=True):
            if not min(lowest, before) <= new <= max(highest, before):
                return
        self.plan, self._hand = Plan(now, driving, braking, legs), hand

    def _hand_at(self, angles: Sequence[float]) -> Sequence[float]:
        return hand_pose(self._chain, np.array(angles))[0]
