"""One spell of motion of a real arm, from a start until it is at rest again."""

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
        self._unmoved, self._unheeded, self._streamed_at = angles, 0.0, now

    def track(self, angles: Sequence[float], now: float) -> None:
        """Compare the plan with where the joints are taken to be now."""
        plan, joints = self._reference.plan, self._joints
        # Contact is felt in the reports themselves, which are late but never wrong.
        known = np.array((angles, [it.position for it in joints], [it.speed for it in joints]))
        planned, self._angles = plan.at(now), known[0]
        error, joint = _furthest(planned[0], self._angles)
        if not error <= _TRACKING_ERROR * self._driver.limits.lead:
            name = self._driver.joints[joint]
            raise BadReadingError(f"tracking error: {name} is {error:.2f} rad from its command")
        self._output.trust(plan, joints, now)
        self._contact.feel(planned, known[1:])

    def steer(self, action: Sequence[float], now: float) -> None:
        """Follow the joints' actions, each within [-1, 1]."""
        if self._contact.is_felt:
            self._output.relent()
            self._check_heeded(max(map(abs, action)))
        if self._output.is_ready(now):
            softened = self._contact.soften(np.array([self._speed * push for push in action]))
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

    def _check_heeded(self, push: float) -> None:
        """Count the seconds of full action that were held back while no reported digit changed."""
        if ((reported := positions(self._joints)) != self._unmoved).any():
            self._unmoved, self._unheeded = reported, 0.0
        self._unheeded += push * self._period
        if self._unheeded > 2 * self._timeout:
            raise BadReadingError("frozen input: the joints do not follow their commands")


@kernel
def _furthest(planned: Floats, measured: Floats) -> tuple[float, int]:
    """The largest distance between two sets of angles, and its joint."""
    worst = 0
    for joint in range(JOINTS):
        if abs(planned[joint] - measured[joint]) > abs(planned[worst] - measured[worst]):
            worst = joint
    return abs(planned[worst] - measured[worst]), worst
