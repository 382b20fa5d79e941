"""A pilot's place in the graph: what it hears, what it commands, and what it tells of itself."""

import time

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from rclpy.node import Node
from sensor_msgs.msg import Joy
from std_msgs.msg import Float32MultiArray, Header, String

from maxfollow_ros.arm.driver import load_driver
from maxfollow_ros.arm.hardware import HardwareSupervisor
from maxfollow_ros.arm.supervisor import SimulationSupervisor, Supervisor
from maxfollow_ros.ensemble.ensemble import Decision
from maxfollow_ros.ensemble.pilot import Pilot
from maxfollow_ros.ros import messages
from maxfollow_ros.ros.inputs import SIMULATED_STATES, Inputs, listen_to_tf
from maxfollow_ros.ros.link import DriverLink
from maxfollow_ros.ros.parameters import ControllerSettings
from maxfollow_ros.ros.runtime import every

_WATCHDOG_PERIOD, _GRAPH_PERIOD, _DIAGNOSTICS_PERIOD = 0.02, 0.1, 1.0  # s
# Seconds from a step to the rehearsal of the next. A step that is not quick would be held up by it.
_REHEARSAL_DELAY, _QUICK_STEP = 0.0475, 0.002


class Station:
    """Connects to the real arm that the settings name, or else to a simulated `model`."""

    def __init__(self, node: Node, settings: ControllerSettings, model: str) -> None:
        self._node, self._real = node, bool(settings.arm)
        self.pilot: Pilot | None = None
        self._link: DriverLink | None = None
        self.supervisor: Supervisor
        if settings.arm:
            self._connect_to_arm(settings.arm, settings)
        else:
            self.supervisor = SimulationSupervisor(model, self._publish_action, settings)
            self.pulse_period = _WATCHDOG_PERIOD
            Inputs(node, self.supervisor, SIMULATED_STATES, self._react)
        self._episode, self._told = 0, self.supervisor.mode
        self._untold: tuple[Decision, str, int] | None = None
        self._actions = node.create_publisher(Joy, "action", messages.RELIABLE)
        self._values = node.create_publisher(Float32MultiArray, "~/values", messages.RELIABLE)
        self._choice = node.create_publisher(String, "~/choice", messages.RELIABLE)
        self._status = node.create_publisher(DiagnosticStatus, "~/status", messages.LATCHED)
        self._diagnostics = node.create_publisher(
            DiagnosticArray, "/diagnostics", messages.RELIABLE
        )
        every(node, self.pulse_period, self.pulse)
        every(node, _DIAGNOSTICS_PERIOD, self._publish_status)

    def seat(self, pilot: Pilot, settings: ControllerSettings) -> None:
        """Hand the disarmed arm to a pilot. The simulator always runs at the trained speed."""
        self.pilot, self.supervisor.speed = pilot, settings.speed if self._real else 1.0
        self._bundle = settings.bundle.absolute()
        self._publish_status()

    def start(self) -> str:
        """Begin an episode, and give its number."""
        assert self.pilot
        self._watch_graph()
        self.pilot.start(time.monotonic())
        self._episode += 1
        self._tell_change()
        return f"episode {self._episode}"

    def home(self) -> str:
        """Begin the move to the home pose."""
        assert self.pilot
        self._watch_graph()
        self.pilot.home(time.monotonic())
        self._tell_change()
        return self.supervisor.mode

    def stop(self, reason: str) -> str:
        """Stop the arm, and give the mode that it is then in."""
        self.supervisor.stop(reason, time.monotonic())
        self._tell_change()
        return self.supervisor.mode

    def pulse(self) -> None:
        """Keep time, whether or not messages arrive."""
        self._react(time.monotonic())
        self.supervisor.pulse(time.monotonic())
        self._tell_decision()
        self._tell_change()

    def _connect_to_arm(self, arm: str, settings: ControllerSettings) -> None:
        driver = load_driver(arm)
        if settings.shadow:
            self.supervisor = HardwareSupervisor(driver, None, settings)
        else:
            self._link = DriverLink(self._node, driver, settings)
            self.supervisor = self._link.supervisor
            every(self._node, _GRAPH_PERIOD, self._watch_graph)
        self._rehearsal = every(self._node, _REHEARSAL_DELAY, self._rehearse)
        self._is_quick = False
        self.pulse_period = 1 / driver.commands.rate
        listen_to_tf(self._node, self.supervisor.senses.frames)
        Inputs(self._node, self.supervisor, driver.states, self._react)

    def _watch_graph(self) -> None:
        if self._link:
            self._link.watch()

    def _react(self, now: float) -> None:
        if self.pilot and (decision := self.pilot.decide(now)):
            name = self.pilot.ensemble.constituents.names[decision.choice]
            self._untold = decision, name, self.supervisor.senses.joints[0].stamp
            if self._real:  # telling waits for a pulse, so as not to delay the command's delivery
                self._rehearsal.reset()
                self._is_quick = time.monotonic() - now < _QUICK_STEP
            else:
                self._tell_decision()
        self._tell_change()

    def _rehearse(self) -> None:
        if self._is_quick and self.pilot:
            self.pilot.rehearse()

    def _tell_decision(self) -> None:
        if not self._untold:
            return
        (decision, name, stamp), self._untold = self._untold, None
        if self._real:
            self._publish_action(decision.action.clip(-1, 1).tolist(), stamp)
        self._values.publish(Float32MultiArray(data=decision.values.tolist()))
        self._choice.publish(String(data=name))

    def _publish_action(self, action: list[float], stamp: int) -> None:
        self._actions.publish(Joy(header=Header(stamp=messages.to_stamp(stamp)), axes=action))

    def _tell_change(self) -> None:
        supervisor, before = self.supervisor, self._told
        if supervisor.mode != before:
            self._told = supervisor.mode
            self._publish_status()
            if supervisor.faulted and before != "stopping":
                self._node.get_logger().error(f"stopped: {supervisor.reason}")

    def _publish_status(self) -> None:
        supervisor, pilot = self.supervisor, self.pilot
        fields: dict[str, object] = {
            "mode": supervisor.mode,
            "speed": supervisor.speed,
            "episode": self._episode,
            "contact": round(supervisor.contact, 2),
        }
        if pilot:
            fields |= {
                "bundle": self._bundle,
                "task": pilot.task.name,
                "constituents": ", ".join(pilot.ensemble.constituents.names),
                "step": pilot.step,
            }
            if supervisor.mode == "disarmed":
                fields["objections"] = "; ".join(
                    supervisor.objections(pilot.cell, time.monotonic())
                )
        name = self._node.get_fully_qualified_name()
        status = messages.write_status(name, supervisor.reason, fields, supervisor.faulted)
        self._status.publish(status)
        header = Header(stamp=self._node.get_clock().now().to_msg())
        self._diagnostics.publish(DiagnosticArray(header=header, status=[status]))
