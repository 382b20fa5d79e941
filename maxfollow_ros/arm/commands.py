"""A plan in the forms that drivers take."""

import math
import operator
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

from maxfollow_ros.arm.driver import Driver
from maxfollow_ros.arm.motion import END, Plan
from maxfollow_ros.arm.profile import JOINTS
from maxfollow_ros.arm.readings import FORESIGHT, Track

_STILL = (0.0,) * JOINTS
_IN_FLIGHT = 0.05  # s from a measurement to the arrival of its command, at most
_FASTEST = 0.3  # rad/s, at which a position stream makes up for lost time
_CATCH_UP = 2.0  # 1/s: extra speed for each radian that a velocity-driven joint is behind
_MOST_CATCH_UP = 0.5  # of the joint's speed
_RELENTING = 2.0  # s


class Point(NamedTuple):
    """Angles and speeds, some seconds after a trajectory starts."""

    time: float
    positions: Sequence[float]
    speeds: Sequence[float]


class Trajectory(NamedTuple):
    """What a `JointTrajectory` holds. With a stamp of 0 it starts on arrival, on any clock."""

    names: Sequence[str]
    points: Sequence[Point]
    stamp: int = 0


Command = Trajectory | list[float]


class Output(ABC):
    """One kind of command. Its angles are in the turn that the driver reports them in."""

    streamed = True  # at the profile's rate, in place of once for each plan
    moving = False  # whether the arm needs more commands, even after the plan has ended

    def __init__(self, driver: Driver) -> None:
        self._driver = driver
        self._turns: Sequence[float] = _STILL

    def trust(self, plan: Plan, joints: Sequence[Track], now: float) -> None:
        """Take readings that have passed their checks. A wild one would look like a wrap."""
        self._turns = [joint.turns for joint in joints]

    def relent(self, now: float) -> None:  # noqa: B027
        """Make up for no lost ground for a while: something is in the way."""

    def is_ready(self, now: float) -> bool:
        """Whether a new plan may be sent."""
        return True

    @abstractmethod
    def command(self, plan: Plan, now: float) -> Command:
        """What to send now."""

    def _as_reported(self, angles: Sequence[float]) -> list[float]:
        return list(map(operator.sub, angles, self._turns))


class TrajectoryOutput(Output):
    """The whole plan. Its first point is passed at speed, and its last is at rest."""

    streamed = False
    _reported: Sequence[tuple[float, float, float]] = ()

    def trust(self, plan: Plan, joints: Sequence[Track], now: float) -> None:
        """Also keep the angles as reported, with their speeds and times."""
        super().trust(plan, joints, now)
        if self._driver.states.wrapped:
            self._reported = [(it.position - it.turns, it.speed, it.heard) for it in joints]

    def is_ready(self, now: float) -> bool:
        """Not while a joint is about to wrap: the running trajectory has to carry it across.

        On Humble, a new one that arrived just after the wrap would lead a full turn back.
        """
        return all(
            abs(angle + speed * (now + _IN_FLIGHT - heard)) <= math.pi
            for angle, speed, heard in self._reported
        )

    def command(self, plan: Plan, now: float) -> Command:
        """A plan that begins now."""
        ends, speeds, rests = plan.rows[END:].tolist()
        end = Point(plan.driving, self._as_reported(ends), speeds)
        rest = Point(plan.driving + plan.braking, self._as_reported(rests), _STILL)
        return Trajectory(self._driver.joints, (end, rest))


class PositionOutput(Output):
    """Angles, for a controller that does not interpolate."""

    _angles: Sequence[float] = ()

    def command(self, plan: Plan, now: float) -> Command:
        """The plan's angles at this moment. After a pause in the stream, a step towards them."""
        planned, rate = plan.at(now)[0].tolist(), self._driver.commands.rate
        self._angles = [
            _towards(angle, last, min(top, _FASTEST) / rate)
            for angle, last, top in zip(
                planned, self._angles or planned, self._driver.limits.velocity, strict=True
            )
        ]
        self.moving = self._angles != planned
        return self._as_reported(self._angles)


class VelocityOutput(Output):
    """Speeds in rad/s, each of which the arm keeps for one period of the stream."""

    _speeds: Sequence[float] = _STILL
    _extra: Sequence[float] = _STILL
    _relents_until = -math.inf

    def trust(self, plan: Plan, joints: Sequence[Track], now: float) -> None:
        """Find the extra speed for each joint that has fallen behind.

        A blocked one gets none: the driver would add it up into an ever greater force.
        """
        self._extra = [
            _clip(_CATCH_UP * (angle - joint.at(now)), _MOST_CATCH_UP * abs(joint.speed))
            * (now - joint.heard <= FORESIGHT and now > self._relents_until)
            for angle, joint in zip(plan.at(now)[0].tolist(), joints, strict=True)
        ]

    def relent(self, now: float) -> None:
        """Drop the extra speed, also for the next approaches to what is in the way."""
        self._extra, self._relents_until = _STILL, now + _RELENTING

    def command(self, plan: Plan, now: float) -> Command:
        """The plan's speeds with the extra, within the limits."""
        limits, rate, speeds = self._driver.limits, self._driver.commands.rate, []
        for speed, extra, last, top, acceleration in zip(
            plan.at(now)[1].tolist(),
            self._extra,
            self._speeds,
            limits.velocity,
            limits.acceleration,
            strict=True,
        ):
            wish = _clip(speed + _clip(extra, _MOST_CATCH_UP * abs(speed)), top)
            speeds.append(_towards(wish, last, acceleration / rate))
        self._speeds, self.moving = speeds, any(speeds)
        return speeds


OUTPUTS: dict[str, type[Output]] = {
    "trajectory": TrajectoryOutput,
    "position": PositionOutput,
    "kinova_velocity": VelocityOutput,
}


def _towards(goal: float, start: float, step: float) -> float:
    return min(max(goal, start - step), start + step)


def _clip(value: float, limit: float) -> float:
    return _towards(value, 0.0, limit)
