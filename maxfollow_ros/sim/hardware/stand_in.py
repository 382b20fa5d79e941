"""A simulated arm behind a real driver's interface: its names, rates, delays and faults."""

import math
from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from maxfollow_ros.arm.commands import Command
from maxfollow_ros.arm.driver import Driver
from maxfollow_ros.arm.frames import as_frame, compose
from maxfollow_ros.arm.gripper import GAP_AT_ZERO, OPEN_GAP
from maxfollow_ros.arm.observation import READ_OBJECT, READ_SPEEDS
from maxfollow_ros.arm.profile import JOINTS
from maxfollow_ros.arm.readings import OBJECT_TOPIC, JointReport, PoseReport
from maxfollow_ros.sim.composuite.tasks import Task
from maxfollow_ros.sim.episode import Episode
from maxfollow_ros.sim.hardware.controllers import CYCLE, DriverError, make_controller
from maxfollow_ros.sim.hardware.stiff_arm import StiffArm, measure

_CAMERA_RATE = 30  # Hz
_FOLLOWING_ERROR = 0.1  # rad


class Report(NamedTuple):
    """Joints on one of the profile's topics, or the object's pose."""

    topic: str
    contents: JointReport | PoseReport


class StandIn:
    """After a reset the scene stands still, and the first command begins the episode.

    Args:
        task: What to simulate.
        driver: What to stand in for.
        pose_noise: The standard deviation of each coordinate of the object's position, in metres.
        delay: Seconds that every report takes to arrive.
        speed: The share of the trained speed that the controller is set to.
    """

    def __init__(
        self, task: Task, driver: Driver, pose_noise: float = 0, delay: float = 0, speed: float = 1
    ) -> None:
        self.driver, self.speed = driver, speed
        self.arm = StiffArm(task, driver, speed)
        self._pose_noise, self._delay = pose_noise, round(delay / CYCLE)
        self._to_base = driver.cell_in_base
        self._ranges = np.transpose(driver.ranges)
        smoothing = driver.stand_in.smoothing
        self._follows = 1 - math.exp(-CYCLE / smoothing) if smoothing else 1.0
        self._cycles = 0
        Episode(self.arm, 0).step(np.zeros(JOINTS + 1))  # loads the kernels before time counts
        self.reset(0)

    @property
    def now(self) -> float:
        """The driver's own clock, in seconds."""
        return self._cycles * CYCLE

    @property
    def earned(self) -> float:
        """The episode's return, on the scale of the task's own steps."""
        return self.episode.earned / self.arm.cycles

    @property
    def gripping(self) -> bool:
        """Whether the gripper is at work on a goal."""
        return self.now < self._gripped_at + self.driver.stand_in.gripper_time

    def reset(self, seed: int) -> None:
        """Begin anew, with the arm at home."""
        self.episode, self._noise = Episode(self.arm, seed), np.random.default_rng([seed, 1])
        self.fault: str | None = None
        self._target = measure(self.episode.state)
        self._controller = make_controller(self.driver, self._target[0])
        self._commands: list[Command] = []
        self._reports: deque[list[Report]] = deque([[]] * self._delay)
        self.begun, self._closing, self._gripped_at = False, False, -math.inf

    def move(self, command: Command) -> None:
        """Take an arm command, in the next cycle."""
        self._commands.append(command)
        self.begun = True

    def grip(self, goal: float) -> None:
        """Take a gripper goal. The fingers are those of training, so they open or they close."""
        fingers = self.driver.gripper
        gap = fingers.gap(goal / fingers.goal_scale)
        if not -1e-6 <= gap <= fingers.stroke + 1e-6:
            self.fault = self.fault or "a gripper goal is out of range"
        if self.gripping and not fingers.preempts:
            self.fault = self.fault or "a gripper goal came before the last had ended"
        self._closing, self._gripped_at = gap < OPEN_GAP / 2, self.now

    def cycle(self) -> list[Report]:
        """Let one cycle pass, and give the reports that arrive. After a fault nothing moves."""
        if self.begun and not self.fault:
            try:
                self._drive()
            except DriverError as error:
                self.fault = str(error)
        self._commands.clear()
        self._cycles += 1
        self._reports.append(list(self._report()))
        return self._reports.popleft()

    def _drive(self) -> None:
        state = self.episode.state
        angles, speeds = measured = measure(state)
        for command in self._commands:
            self._controller.receive(command, measured, self.now)
        wanted, target = self._controller.setpoint(self.now + CYCLE), self._target
        if (wanted[0] < self._ranges[0]).any() or (wanted[0] > self._ranges[1]).any():
            raise DriverError("a command passed a position limit")
        if (np.abs(speeds) > self.driver.limits.velocity).any():
            raise DriverError("a joint passed its velocity limit")
        if np.abs(target[0] - angles).max() > _FOLLOWING_ERROR:
            raise DriverError("following error")
        for smoothed, new in zip(target, wanted, strict=True):
            smoothed += self._follows * (new - smoothed)
        self.episode.step(self.arm.aim(state, target, self._closing))

    def _report(self) -> Iterator[Report]:
        driver, habits, state = self.driver, self.driver.stand_in, self.episode.state
        stamp = round(self.now * 1e9)
        if self._is_due(_CAMERA_RATE):
            pose = state[READ_OBJECT:READ_SPEEDS].copy()
            pose[:3] += self._noise.normal(0, self._pose_noise, 3)
            position, orientation = compose(self._to_base, as_frame(pose.tolist()))
            yield Report(OBJECT_TOPIC, PoseReport(stamp, driver.base_frame, position + orientation))
        finger = driver.gripper.position(GAP_AT_ZERO + float(state[JOINTS] - state[JOINTS + 1]))
        if habits.gripper_rate and self._is_due(habits.gripper_rate):
            alone = JointReport(stamp, [driver.gripper.joint], [finger], [0.0])
            yield Report(driver.states.topics[-1], alone)
        if self._is_due(habits.state_rate):
            angles, speeds = (column.tolist() for column in measure(state))
            if driver.states.wrapped:
                angles = [math.remainder(angle, math.tau) for angle in angles]
            names = [*driver.joints, driver.gripper.joint]
            count = JOINTS if habits.gripper_rate else JOINTS + 1
            columns = names[:count], [*angles, finger][:count], [*speeds, 0.0][:count]
            yield Report(driver.states.topics[0], JointReport(stamp, *columns))

    def _is_due(self, rate: float) -> bool:
        """Whether something at a rate in Hz falls in this cycle. A cycle has one at most."""
        return self._cycles % max(round(1 / (rate * CYCLE)), 1) == 0
