"""What each kind of driver does with a command, and what it refuses."""

import math
from collections import deque
from collections.abc import Callable, Sequence
from typing import Any, Protocol

import numpy as np

from maxfollow_ros.arm.commands import Trajectory
from maxfollow_ros.arm.driver import Driver
from maxfollow_ros.arm.profile import JOINTS
from maxfollow_ros.arrays import Floats

CYCLE = 0.01  # s from one setpoint to the next

State = tuple[Floats, Floats]  # angles (7,) and speeds (7,)


class DriverError(Exception):
    """A real driver would have refused a command, or stopped the arm."""


class ArmController(Protocol):
    """Turns commands into setpoints. Times are in seconds on the driver's own clock."""

    def receive(self, command: Any, measured: State, now: float) -> None:
        """Take a command."""

    def setpoint(self, now: float) -> State:
        """Where the servo is to be in the cycle that ends now."""


class TrajectoryController:
    """`joint_trajectory_controller` by default, with the stricter of Humble's and Jazzy's rules.

    Each message replaces the last, and starts from the measured state. If that is wrapped, the way
    to the first point may be a full turn.
    """

    def __init__(self, driver: Driver, angles: Floats) -> None:
        self._driver = driver
        self._knots: list[tuple[float, Floats, Floats]] = [(-math.inf, angles, np.zeros(JOINTS))]

    def receive(self, command: Trajectory, measured: State, now: float) -> None:
        """Take a trajectory."""
        start = command.stamp * 1e-9 or now
        self._check_form(command, start, now)
        order = [command.names.index(name) for name in self._driver.joints]
        times = [start + point.time for point in command.points]
        angles, speeds = np.array([point[1:] for point in command.points]).swapaxes(0, 1)[
            ..., order
        ]
        angles = _finite(angles) + _turns(self._driver, measured[0])
        self._check_smooth(times[0] - now, _finite(speeds)[0], now)
        self._knots = [(now, *measured), *zip(times, angles, speeds, strict=True)]

    def setpoint(self, now: float) -> State:
        """A cubic between the two points on either side; after the last, that one."""
        for (began, start, first), (ends, end, last) in zip(
            self._knots, self._knots[1:], strict=False
        ):
            if now < ends:
                span, t = ends - began, now - began
                mean = (end - start) / span
                square = (3 * mean - 2 * first - last) / span
                cube = (first + last - 2 * mean) / span**2
                angles = start + t * (first + t * (square + t * cube))
                return angles, first + t * (2 * square + 3 * t * cube)
        return self._knots[-1][1:]

    def _check_form(self, command: Trajectory, start: float, now: float) -> None:
        times = [point.time for point in command.points]
        if sorted(command.names) != sorted(self._driver.joints):
            raise DriverError("a trajectory does not name exactly the arm's joints")
        if not times or times != sorted(set(times)):
            raise DriverError("a trajectory is empty, or its times do not rise")
        if any(len(column) != JOINTS for point in command.points for column in point[1:]):
            raise DriverError("a point lacks a position or a velocity for some joint")
        if any(command.points[-1].speeds):
            raise DriverError("a trajectory does not end at rest")
        if start + times[-1] < now:
            raise DriverError("a trajectory ends in the past")

    def _check_smooth(self, span: float, speeds: Floats, now: float) -> None:
        """Franka's reflex, against the first point of the trajectory before."""
        if len(self._knots) > 1:
            (received, _, _), (due, _, before) = self._knots[:2]
            span += max(now, due) - received
            if (np.abs(speeds - before) / span > self._driver.limits.acceleration).any():
                raise DriverError("a command passed an acceleration limit")


class PositionController:
    """`forward_command_controller`: each message is the setpoint, at once."""

    def __init__(self, driver: Driver, angles: Floats) -> None:
        self._driver, self._angles, self._received = driver, angles, -math.inf

    def receive(self, command: Sequence[float], measured: State, now: float) -> None:
        """Take seven angles."""
        angles = _finite(command)
        angles += _turns(self._driver, measured[0] - angles)  # a wrapping driver folds commands
        elapsed = max(now - self._received, CYCLE)
        if (np.abs(angles - self._angles) / elapsed > self._driver.limits.velocity).any():
            raise DriverError("a command passed a velocity limit")
        self._angles, self._received = angles, now

    def setpoint(self, now: float) -> State:
        """The last command."""
        return self._angles, np.zeros(JOINTS)


class VelocityController:
    """The Jaco's firmware: each message is one cycle of motion, and waits its turn in a queue."""

    def __init__(self, driver: Driver, angles: Floats) -> None:
        self._driver, self._angles = driver, angles
        self._queue: deque[Floats] = deque()

    def receive(self, command: Sequence[float], measured: State, now: float) -> None:
        """Take seven speeds."""
        speeds = _finite(command)
        if (np.abs(speeds) > self._driver.limits.velocity).any():
            raise DriverError("a command passed a velocity limit")
        self._queue.append(speeds)

    def setpoint(self, now: float) -> State:
        """One message further, or standing still if there is none."""
        speeds = self._queue.popleft() if self._queue else np.zeros(JOINTS)
        self._angles = self._angles + CYCLE * speeds
        return self._angles, speeds


def make_controller(driver: Driver, angles: Floats) -> ArmController:
    """The controller that a profile's commands go to, holding some angles."""
    kinds: dict[str, Callable[[Driver, Floats], ArmController]] = {
        "trajectory": TrajectoryController,
        "position": PositionController,
        "kinova_velocity": VelocityController,
    }
    return kinds[driver.commands.kind](driver, angles)


def _finite(numbers: Sequence[float] | Floats) -> Floats:
    array = np.array(numbers, float)
    if array.shape[-1] != JOINTS or not np.isfinite(array).all():
        raise DriverError(f"a command is not {JOINTS} finite numbers")
    return array


def _turns(driver: Driver, angles: Floats) -> Floats:
    """What a driver's wrapping takes off some angles."""
    return math.tau * np.round(angles / math.tau) * driver.states.wrapped
