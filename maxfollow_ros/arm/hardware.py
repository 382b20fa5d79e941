"""The supervisor of a real arm: it keeps time itself, and trusts neither input nor policy."""

import math
from collections.abc import Sequence
from typing import Protocol

import numpy as np

from maxfollow_ros.arm.cell import Cell
from maxfollow_ros.arm.commands import Command
from maxfollow_ros.arm.drive import Drive, Understudy
from maxfollow_ros.arm.driver import Driver
from maxfollow_ros.arm.frames import BadReadingError, Frames
from maxfollow_ros.arm.gripper import Grip, left_finger
from maxfollow_ros.arm.pace import Pace
from maxfollow_ros.arm.profile import JOINTS
from maxfollow_ros.arm.readings import Senses, Track, positions
from maxfollow_ros.arm.supervisor import Mode, Patience, Supervisor, problems
from maxfollow_ros.arrays import Floats
from maxfollow_ros.errors import InputError

CELL_FRAME = "maxfollow_cell"  # not `world`, which a robot's own tf2 tree puts elsewhere
CAUTIOUS_SPEED = 0.25

_NEAR_HOME, _AT_HOME = 0.1, 0.01  # rad
_GRASP_RANGE = 0.05  # m from the hand to the origin of an object that it holds
_STILL = 0.05  # rad/s
_HOMING_PERIOD = 0.05  # s
_HOMING_SPEED = 0.6  # about 0.1 rad/s
_HOMING_APPROACH = 0.05  # rad from home, where it begins to slow down
_HOMING_PATIENCE = 5.0, 15.0  # s, and s more for each radian


class Link(Protocol):
    """The way to a driver. Neither call may block."""

    def move(self, command: Command) -> None:
        """Send the arm a command."""

    def grip(self, goal: float) -> None:
        """Send the gripper a goal, and call `Grip.answered` when it can take another."""


class HardwareSupervisor(Supervisor):
    """Without a link it is a shadow: it sends nothing, while others may move the arm."""

    speed = CAUTIOUS_SPEED

    def __init__(self, driver: Driver, link: Link | None, patience: Patience) -> None:
        # Some drivers fill in a speed of 0 for the fingers.
        finger = Track(driver.gripper.joint, None, reports_speed=False)
        senses = Senses(driver.arm, driver.joints, [finger], _known_frames(driver))
        super().__init__(driver.model, driver.chain, senses, patience)
        self._driver, self._link, self._home = driver, link, driver.home
        self._understudy = Understudy(driver)
        self.grip = Grip(driver.gripper, link.grip if link else lambda goal: None)

    def objections(self, cell: Cell, now: float) -> list[str]:
        """Why an episode could not start now."""
        check_joints = self.check_at_home if self._link else self._check_reported
        own = problems(
            lambda: check_joints(now),
            lambda: self._check_reachable("object", self._object_pose(now)[:3]),
            lambda: self._check_reachable("goal", cell.goal.position),
        )
        return super().objections(cell, now) + own

    def check_at_home(self, now: float) -> None:
        """Raise unless the arm stands still near the pose that episodes start from."""
        self._check_still(now)
        distance, name = max(zip(map(abs, self._to_home()), self._driver.joints, strict=True))
        if distance > _NEAR_HOME:
            raise BadReadingError(f"{name} is {distance:.2f} rad from home: home the arm first")

    def home(self, now: float, floor: float = -math.inf) -> None:
        """Begin a slow move to the pose that episodes start from, straight in joint space."""
        if not self._link:
            raise InputError("in shadow mode nothing moves")

        def objections() -> list[str]:
            return self.hazards + problems(lambda: self._check_still(now))

        self._arm("homing", objections, _HOMING_PERIOD, floor, now)
        distance = max(map(abs, self._to_home()))
        self._home_by = now + _HOMING_PATIENCE[0] + _HOMING_PATIENCE[1] * distance

    def pulse(self, now: float) -> None:
        """Stream a command, and disarm once a stopping arm is at rest."""
        if self.mode == "disarmed":
            return
        self.contact = self._drive.contact
        try:
            self._drive.stream(now)
        except BadReadingError as error:  # the arm may be anywhere by now, so nothing more is sent
            self.stop(str(error), now, fault=True)
            self.mode = "disarmed"
        if self.mode == "stopping" and self._drive.is_over(now):
            self.mode = "disarmed"

    def rehearse(self) -> None:
        """Take a step on paper."""
        self._understudy.step()

    def _begin(self, mode: Mode, period: float, floor: float, now: float) -> None:
        joints, speed = self.senses.joints, self.speed if mode == "running" else _HOMING_SPEED
        send = self._link.move if self._link else lambda command: None
        self._drive = Drive(self._driver, joints, send, period, floor, speed, self._timeout, now)
        self._pace = Pace(period, self._timeout, joints[0].heard)
        self.grip.forget(now)

    def _advance(self, now: float) -> Floats | None:
        joints = self.senses.joints
        if not self._pace.takes_step(joints[0].heard, now):
            return None
        self.senses.check_joints(now - self._timeout)
        angles = [joint.at(now) for joint in joints]
        if self._link:
            self._drive.track(angles, now)
        if self.mode == "homing":
            self._step_home(now)
            return None
        finger, closing = left_finger(self._driver.gripper, self.senses.fingers[0])
        speeds = [joint.speed / self.speed for joint in joints]  # as if in slow motion
        pose = self._object_pose(now)
        return np.array([*angles, finger, -finger, *pose, *speeds, closing, -closing])

    def _move(self, action: list[float], now: float) -> None:
        if self._link:
            self._drive.steer(action[:JOINTS], now)
            self.grip.follow(action[JOINTS], now)

    def _halt(self, now: float) -> None:
        self._drive.halt(now)

    def _step_home(self, now: float) -> None:
        way = self._to_home()
        if (distance := max(map(abs, way))) < _AT_HOME:
            self.stop("at home", now)
        elif now > self._home_by:
            raise BadReadingError("homing is blocked, by an obstacle or by the workspace's edge")
        else:
            self._drive.steer((way / max(distance, _HOMING_APPROACH)).tolist(), now)

    def _to_home(self) -> Floats:
        return self._home - positions(self.senses.joints)

    def _object_pose(self, now: float) -> tuple[float, ...]:
        pose = self.senses.object_pose(now - self._timeout)
        if self.senses.joints[0].stamp >= 0 and self._pose_lags():
            raise BadReadingError(
                f"stale input: the stamps of the object's pose and of the joint state are more "
                f"than {self._pose_lag:g} s apart"
            )
        return pose

    def _check_reachable(self, subject: str, position: Sequence[float]) -> None:
        in_base = np.subtract(position, self._driver.arm.mount.position)
        if math.dist(in_base, in_base.clip(*self._driver.limits.workspace)) > _GRASP_RANGE:
            place = ", ".join(f"{part:.2f}" for part in in_base)
            raise BadReadingError(
                f"the {subject} is outside limits.workspace, at {place} in the base frame"
            )

    def _check_reported(self, now: float) -> None:
        self.senses.rewind()
        self.senses.check_joints(now - self._timeout)

    def _check_still(self, now: float) -> None:
        self._check_reported(now)
        for joint, (low, high) in zip(self.senses.joints, self._driver.ranges, strict=True):
            if not low <= joint.position <= high:
                raise BadReadingError(
                    f"{joint.name} is outside its limits, at {joint.position:.2f}"
                )
            if abs(joint.speed) > _STILL:
                raise BadReadingError("the arm is moving")


def _known_frames(driver: Driver) -> Frames:
    frames = Frames(CELL_FRAME)
    position, orientation = driver.cell_in_base
    frames.pin(CELL_FRAME, driver.base_frame, position + orientation)
    for name, placement in driver.frames.items():
        frames.pin(name, placement.parent, placement.position + placement.orientation)
    return frames
