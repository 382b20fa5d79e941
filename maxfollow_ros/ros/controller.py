"""The controller node: robot state in, the best constituent's action out."""

import time

import torch
from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import PoseStamped
from rclpy.clock import Clock, ClockType
from rclpy.lifecycle import LifecycleNode, LifecycleState, TransitionCallbackReturn
from sensor_msgs.msg import JointState, Joy
from std_msgs.msg import Float32MultiArray, Header, String
from std_srvs.srv import Trigger

from maxfollow_ros.arm.readings import JointReport, ObjectReport
from maxfollow_ros.ensemble.bundle import load_bundle
from maxfollow_ros.ensemble.pilot import Pilot
from maxfollow_ros.errors import InputError
from maxfollow_ros.ros import messages
from maxfollow_ros.ros.parameters import ControllerSettings
from maxfollow_ros.ros.runtime import declare_settings, read_settings, run

_WATCHDOG_PERIOD = 0.02  # s


class Controller(LifecycleNode):
    """Configuring loads the bundle. Once active, `~/start` and `~/stop` bound an episode."""

    finished = False

    def __init__(self) -> None:
        super().__init__("controller", automatically_declare_parameters_from_overrides=True)
        declare_settings(self, ControllerSettings)
        self._pilot: Pilot | None = None
        self._active = False
        self._actions = self.create_publisher(Joy, "action", messages.RELIABLE)
        self._values = self.create_publisher(Float32MultiArray, "~/values", messages.RELIABLE)
        self._choice = self.create_publisher(String, "~/choice", messages.RELIABLE)
        self._status = self.create_publisher(DiagnosticStatus, "~/status", messages.LATCHED)
        self.create_subscription(JointState, "joint_states", self._on_joints, messages.NEWEST)
        self.create_subscription(PoseStamped, "object_pose", self._on_object, messages.NEWEST)
        # On a steady clock, so that it still fires when simulated time stands still.
        self.create_timer(
            _WATCHDOG_PERIOD, self._tick, clock=Clock(clock_type=ClockType.STEADY_TIME)
        )
        if self.get_parameter("auto_activate").value is True:
            self._pilot = self._load()
            self.trigger_configure()
            self.trigger_activate()
        self.create_service(Trigger, "~/start", self._on_start)
        self.create_service(Trigger, "~/stop", self._on_stop)

    def on_configure(self, state: LifecycleState) -> TransitionCallbackReturn:
        """Load the bundle."""
        try:
            self._pilot = self._pilot or self._load()
        except InputError as error:
            self.get_logger().error(str(error))
            return TransitionCallbackReturn.FAILURE
        self._publish_status(self._pilot)
        return TransitionCallbackReturn.SUCCESS

    def on_activate(self, state: LifecycleState) -> TransitionCallbackReturn:
        """Allow episodes to start."""
        self._active = True
        return TransitionCallbackReturn.SUCCESS

    def on_deactivate(self, state: LifecycleState) -> TransitionCallbackReturn:
        """Stop the arm, and allow no new episode."""
        self._active = False
        self._stop("the node was deactivated")
        return TransitionCallbackReturn.SUCCESS

    def on_cleanup(self, state: LifecycleState) -> TransitionCallbackReturn:
        """Drop the bundle."""
        self._pilot = None
        return TransitionCallbackReturn.SUCCESS

    def on_shutdown(self, state: LifecycleState) -> TransitionCallbackReturn:
        """Stop the arm for good."""
        self.finish()
        return TransitionCallbackReturn.SUCCESS

    def finish(self) -> None:
        """Stop the arm before the process ends."""
        self._active = False
        self._stop("the node is shutting down")

    def _load(self) -> Pilot:
        settings = read_settings(self, ControllerSettings)
        ensemble = load_bundle(settings.bundle, settings.device).ensemble
        return Pilot(ensemble, settings.timeout, settings.pose_lag)

    def _on_start(self, request: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        if not (self._active and self._pilot):
            return Trigger.Response(message="the controller is not active")
        if self._pilot.running:
            return Trigger.Response(message="an episode is running already")
        self._pilot.start(time.monotonic())
        self._publish_status(self._pilot)
        return Trigger.Response(success=True, message=f"episode {self._pilot.episode}")

    def _on_stop(self, request: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        self._stop("stopped on request")
        return Trigger.Response(success=True)

    def _on_joints(self, message: JointState) -> None:
        self._hear(messages.read_joints(message))

    def _on_object(self, message: PoseStamped) -> None:
        self._hear(messages.read_object(message))

    def _hear(self, report: JointReport | ObjectReport) -> None:
        if self._pilot:
            self._pilot.hear(report)
            self._tick()

    def _tick(self) -> None:
        pilot = self._pilot
        if not (pilot and pilot.running):
            return
        if decision := pilot.decide(time.monotonic()):
            self._publish_action(pilot, decision.action.clip(-1, 1).tolist())
            self._values.publish(Float32MultiArray(data=decision.values.tolist()))
            self._choice.publish(String(data=pilot.ensemble.constituents.names[decision.choice]))
        elif not pilot.running:
            self._hold(pilot)

    def _stop(self, reason: str) -> None:
        if self._pilot and self._pilot.running:
            self._pilot.stop(reason)
            self._hold(self._pilot)

    def _hold(self, pilot: Pilot) -> None:
        """An action of zeros keeps the joints where they are, and the grip as it is."""
        self._publish_action(pilot, [0.0] * pilot.task.action_size)
        self._publish_status(pilot)
        if pilot.faulted:
            self.get_logger().error(f"stopped: {pilot.reason}")

    def _publish_action(self, pilot: Pilot, action: list[float]) -> None:
        header = Header(stamp=messages.to_stamp(pilot.answered))
        self._actions.publish(Joy(header=header, axes=action))

    def _publish_status(self, pilot: Pilot) -> None:
        fields = {
            "task": pilot.task.name,
            "constituents": ", ".join(pilot.ensemble.constituents.names),
            "episode": pilot.episode,
            "step": pilot.step,
        }
        text = "running" if pilot.running else pilot.reason
        self._status.publish(messages.write_status("controller", text, fields, pilot.faulted))


def main() -> None:
    """Run the node."""
    torch.set_num_threads(1)  # one observation is too little work to share
    run(Controller)


if __name__ == "__main__":
    main()
