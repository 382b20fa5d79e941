"""One spell of motion of a real arm, from a start until it is at rest again."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from maxfollow_ros.arm.commands import OUTPUTS, Command
from maxfollow_ros.arm.contact import Contact
from maxfollow_ros.arm.driver import Driver
from maxfollow_ros.arm.frames import BadReadingError
from maxfollow_ros.arm.motion import Reference
from maxfollow_ros.arm.profile import JOINTS
from maxfollow_ros.arm.readings import Track, positions
from maxfollow_ros.arrays import Floats
from maxfollow_ros.compiled import kernel

_TRACKING_ERROR = 2  # leads: twice as far as the reference goes by itself
_UNMOVED = 1e-5  # rad
_WILD = 1.0  # rad/s: six times the fastest command


class Drive:
    """At each step, `track` and then `steer`. Either raises if the arm does not follow.

    Args:
        driver: The arm, and its limits.
        joints: Its joints, which stand still now.
        send: Takes each command.
        period: Seconds from one step to the next.
        floor: A height to which the floor of the workspace is raised.
        speed: The share of the trained speed to move at.
        timeout: Seconds that a stream may pause for.
        now: Seconds on a steady clock.
    """

    def __init__(
        self,
        driver: Driver,
        joints: Sequence[Track],
        send: Callable[[Command], None],
        period: float,
        floor: float,
        speed: float,
        timeout: float,
        now: float,
    ) -> None:
        self._driver, self._joints, self._send = driver, joints, send
        self._period, self._speed, self._timeout = period, speed, timeout
        angles = positions(joints)
        self._reference = Reference(driver, period, angles, floor, speed)
        self._contact = Contact(driver.servo, period, angles, speed)
        self._output = OUTPUTS[driver.commands.kind](driver)
        self._output.trust(self._reference.plan, joints, now)
        self._unmoved, self._streamed_at = angles.tolist(), now
        self._unheeded = 0.0  # seconds of full action that were held back since a joint last moved
        self._steps = self._steps_in_contact = 0

    @property
    def contact(self) -> float:
        """The share of its steps at which something held the arm back."""
        return self._steps_in_contact / max(self._steps, 1)

    def track(self, angles: Sequence[float], now: float) -> None:
        """Compare the plan with where the joints are taken to be now."""
        plan, joints, limits = self._reference.plan, self._joints, self._driver.limits
        reported, speeds = [joint.position for joint in joints], [joint.speed for joint in joints]
        known = np.array((angles, reported, speeds))
        planned, self._angles = plan.at(now), known[0]
        self._error, worst = _furthest(planned[0], self._angles)
        if not self._error <= _TRACKING_ERROR * limits.lead:
            raise BadReadingError(
                f"tracking error: {joints[worst].name} is {self._error:.2f} rad from its command"
            )
        if max(map(abs, speeds)) > _WILD:
            raise BadReadingError(f"a joint reports a speed beyond {_WILD:g} rad/s")
        if math.dist(reported, self._unmoved) > _UNMOVED:
            self._unmoved, self._unheeded = reported, 0.0
        self._output.trust(plan, joints, now)
        self._contact.feel(planned, known[1:])  # an extrapolated angle would be off the path

    def steer(self, action: Sequence[float], now: float) -> None:
        """Follow the joints' actions, each within [-1, 1]."""
        self._steps += 1
        if self._contact.is_felt:
            self._steps_in_contact += 1
            self._output.relent(now)
        softened = self._contact.soften([self._speed * push for push in action])
        if self._contact.is_felt or self._error > self._driver.limits.lead / 2:
            self._unheeded += min(np.abs(softened).max() / self._speed, 1) * self._period
            if self._unheeded > 2 * self._timeout:
                raise BadReadingError("frozen input: the joints do not follow their commands")
        if self._output.is_ready(now):
            self._reference.steer(softened, self._angles, now)
            self._send_plan(now)

    def halt(self, now: float) -> None:
        """Brake, unless a new trajectory would pull the arm to the plan from somewhere else.

        If the plan has ended, or the arm has left it, the driver is left with the last one.
        """
        plan = self._reference.plan
        error, _ = _furthest(plan.at(now)[0], positions(self._joints))
        is_astray = now >= plan.ends or error > self._driver.limits.lead
        if self._output.is_ready(now) and (self._output.streamed or not is_astray):
            self._reference.brake(now)
            self._send_plan(now)

    def stream(self, now: float) -> None:
        """Send the next command, to a driver that takes a stream."""
        if self._output.streamed:
            if now - self._streamed_at > self._timeout:
                raise BadReadingError("the stream of commands stalled")
            self._streamed_at = now
            self._send(self._output.command(self._reference.plan, now))

    def is_over(self, now: float) -> bool:
        """Whether the last plan has brought the arm to rest."""
        return now >= self._reference.plan.ends and not self._output.moving

    def _send_plan(self, now: float) -> None:
        """Where the limits allowed no new plan, the driver is left to finish the old one."""
        if not self._output.streamed and self._reference.plan.began == now:
            self._send(self._output.command(self._reference.plan, now))


class Understudy:
    """A drive of no arm. Its first step loads the kernels, and later ones warm the caches."""

    def __init__(self, driver: Driver) -> None:
        self._joints, self._steps = [Track(name, 0.0) for name in driver.joints], 0
        self._drive = Drive(
            driver,
            self._joints,
            lambda _: None,
            period=0.05,
            floor=0.0,
            speed=1.0,
            timeout=1.0,
            now=0.0,
        )
        self.step()

    def step(self) -> None:
        """Hear the joints standing still, and plan to keep them so."""
        self._steps += 1
        now = float(self._steps)
        for joint in self._joints:
            joint.hear(0.0, 0.0, self._steps, now)
        self._drive.track([joint.at(now) for joint in self._joints], now)
        self._drive.steer([0.0] * JOINTS, now)


@kernel
def _furthest(planned: Floats, measured: Floats) -> tuple[float, int]:
    """The largest distance between two sets of angles, and its joint."""
    worst = 0
    for joint in range(JOINTS):
        if abs(planned[joint] - measured[joint]) > abs(planned[worst] - measured[worst]):
            worst = joint
    return abs(planned[worst] - measured[worst]), worst
