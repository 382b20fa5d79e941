"""A supervisor and a stand-in joined in one process, on the stand-in's clock."""

from typing import Protocol

from maxfollow_ros.arm.hardware import HardwareSupervisor
from maxfollow_ros.arm.readings import PoseReport
from maxfollow_ros.arm.supervisor import Patience
from maxfollow_ros.sim.hardware.controllers import CYCLE
from maxfollow_ros.sim.hardware.stand_in import StandIn

_SETTLING = 0.5  # s for reports to arrive after a reset


class Flier(Protocol):
    """What a rehearsal needs of a `Pilot`."""

    def start(self, now: float) -> None:
        """Begin an episode."""

    def decide(self, now: float) -> object:
        """Take a step, if one is due."""


class Rehearsal:
    """Does what the controller node and ROS do between the two, as fast as they compute."""

    def __init__(self, stand_in: StandIn) -> None:
        self.stand_in, self._preempts = stand_in, stand_in.driver.gripper.preempts
        self.supervisor = HardwareSupervisor(stand_in.driver, stand_in, Patience())
        self.supervisor.speed = stand_in.speed

    def play(self, pilot: Flier, seed: int) -> None:
        """Run an episode until the arm is at rest. Stand-in and supervisor then say how it went."""
        self.stand_in.reset(seed)
        for _ in range(round(_SETTLING / CYCLE)):
            self.cycle(pilot)
        pilot.start(self.stand_in.now)
        while self.supervisor.mode != "disarmed":
            self.cycle(pilot)

    def cycle(self, pilot: Flier) -> None:
        """Let one cycle of the driver pass."""
        supervisor, reports, now = self.supervisor, self.stand_in.cycle(), self.stand_in.now
        for _, report in reports:
            if isinstance(report, PoseReport):
                supervisor.senses.hear_pose("object", report, now)
            else:
                supervisor.senses.hear_joints(report, now)
        if self._preempts or not self.stand_in.gripping:
            supervisor.grip.answered()
        pilot.decide(now)
        supervisor.pulse(now)
