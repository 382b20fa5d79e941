"""What a viewer knows of a running controller. It only listens, so it cannot hold the arm up."""

import contextlib
import math
from collections.abc import Callable
from pathlib import Path

import numpy as np
from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.node import Node
from std_msgs.msg import Float32MultiArray, String

from maxfollow_ros.arm.driver import load_driver
from maxfollow_ros.arm.frames import BadReadingError
from maxfollow_ros.arm.gripper import left_finger
from maxfollow_ros.arm.hardware import HardwareSupervisor
from maxfollow_ros.arm.readings import positions
from maxfollow_ros.arm.supervisor import Patience, SimulationSupervisor, Supervisor
from maxfollow_ros.arrays import Floats
from maxfollow_ros.ensemble.legend import Bar, bars
from maxfollow_ros.ensemble.manifest import read_manifest
from maxfollow_ros.ros import messages
from maxfollow_ros.ros.inputs import SIMULATED_STATES, Inputs
from maxfollow_ros.sim.composuite.description import recognise


class Onlooker:
    """Hears the arm as the controller does: a real `arm`'s driver, or else the simulator."""

    def __init__(
        self,
        node: Node,
        bundle: Path,
        arm: str | None,
        on_step: Callable[[], object] = lambda: None,
    ) -> None:
        self.open(bundle)
        self.driver = load_driver(arm) if arm else None
        self.status: DiagnosticStatus | None = None
        self.values: Floats = np.zeros(0)
        self._leader, self._on_step = "", on_step
        listener: Supervisor
        if self.driver:
            listener = HardwareSupervisor(self.driver, None, Patience())
        else:
            listener = SimulationSupervisor(self.task.arm, lambda *_: None, Patience())
        Inputs(node, listener, self.driver.states if self.driver else SIMULATED_STATES)
        self._senses, self.chain = listener.senses, listener.chain
        self.frames = listener.senses.frames
        node.create_subscription(
            Float32MultiArray, "controller/values", self._on_values, messages.RELIABLE
        )
        node.create_subscription(String, "controller/choice", self._on_choice, messages.RELIABLE)
        node.create_subscription(
            DiagnosticStatus, "controller/status", self._on_status, messages.LATCHED
        )

    def open(self, bundle: Path) -> None:
        """Take the task and the constituents' names from a bundle."""
        manifest = read_manifest(bundle)
        self.bundle, self.spec, self.task = bundle, manifest.task, recognise(manifest.task)
        self.names = [member.name for member in manifest.constituents]

    def field(self, name: str) -> str:
        """One of the figures in the controller's status, if there is one yet."""
        return messages.read_fields(self.status).get(name, "") if self.status else ""

    @property
    def choice(self) -> int | None:
        """The constituent that led last, once its values have come too."""
        is_whole = self._leader in self.names and len(self.values) == len(self.names)
        return self.names.index(self._leader) if is_whole else None

    def bars(self) -> list[Bar]:
        """The values that were last published."""
        return [] if self.choice is None else bars(self.names, self.values, self.choice)

    def joints(self) -> Floats | None:
        """The 7 joints and the model's 2 fingers, once all are known."""
        with contextlib.suppress(BadReadingError):
            self._senses.check_joints(since=-math.inf)
            fingers = positions(self._senses.fingers)
            if self.driver:
                left, _ = left_finger(self.driver.gripper, self._senses.fingers[0])
                fingers = np.array([left, -left])
            return np.r_[positions(self._senses.joints), fingers]
        return None

    def object_pose(self) -> tuple[float, ...] | None:
        """Where the object was last seen, in the cell."""
        with contextlib.suppress(BadReadingError):
            return self._senses.object_pose(since=-math.inf)
        return None

    def state(self) -> list[float] | None:
        """The joints and the object, as a simulator's state begins."""
        joints, pose = self.joints(), self.object_pose()
        return None if joints is None or pose is None else [*joints.tolist(), *pose]

    def headline(self) -> str:
        """The controller's mode, and why it stopped or will not start."""
        if not self.status:
            return "waiting for the controller"
        parts = self.field("mode"), self.status.message, self.field("objections")
        return ": ".join(dict.fromkeys(filter(None, parts)))

    def _on_values(self, message: Float32MultiArray) -> None:
        self.values = np.array(message.data)

    def _on_choice(self, message: String) -> None:
        self._leader = message.data
        self._on_step()

    def _on_status(self, status: DiagnosticStatus) -> None:
        self.status = status
