"""The controller node: robot state in, the best constituent's action out."""

import time
from collections.abc import Callable

import torch
from rcl_interfaces.msg import SetParametersResult
from rclpy.lifecycle import LifecycleNode, LifecycleState, TransitionCallbackReturn
from rclpy.parameter import Parameter
from std_srvs.srv import Trigger

from maxfollow_ros.arm.driver import load_driver
from maxfollow_ros.ensemble.bundle import load_bundle
from maxfollow_ros.ensemble.pilot import Pilot, cell_of
from maxfollow_ros.errors import InputError
from maxfollow_ros.ros.parameters import ControllerSettings, NodeSettings
from maxfollow_ros.ros.runtime import declare_settings, read_settings, run
from maxfollow_ros.ros.station import Station

_CHANGEABLE = {"bundle", "speed"}


class Controller(LifecycleNode):
    """Configuring loads the bundle. Once active, `~/start` and `~/stop` bound an episode."""

    finished = False

    def __init__(self) -> None:
        super().__init__("controller", automatically_declare_parameters_from_overrides=True)
        declare_settings(self, NodeSettings)
        # It outlives a clean-up, so that an e-stop that was pressed before is not forgotten.
        self._station: Station | None = None
        self._active = False
        waits = self.get_parameter("auto_activate").value is False  # perhaps with no bundle yet
        if not waits and (settings := read_settings(self, NodeSettings)).auto_activate:
            self._load(settings)
            self.trigger_configure()
            self.trigger_activate()
        self.add_on_set_parameters_callback(self._on_parameters)
        self._serve("~/home", lambda: self._armable().home())
        is_conducted = self.get_parameter("conducted").value is True
        for prefix in ("~", "~/conducted") if is_conducted else ("~",):
            self._serve(f"{prefix}/start", lambda: self._armable().start())
            self._serve(f"{prefix}/stop", lambda: self._stop("stopped on request"))

    def on_configure(self, state: LifecycleState) -> TransitionCallbackReturn:
        """Load the bundle."""
        try:
            if not (self._station and self._station.pilot):
                self._load(read_settings(self, NodeSettings))
        except InputError as error:
            self.get_logger().error(str(error))
            return TransitionCallbackReturn.FAILURE
        return TransitionCallbackReturn.SUCCESS

    def on_activate(self, state: LifecycleState) -> TransitionCallbackReturn:
        """Allow the arm to be started."""
        self._active = True
        return TransitionCallbackReturn.SUCCESS

    def on_deactivate(self, state: LifecycleState) -> TransitionCallbackReturn:
        """Stop the arm, and allow no new start."""
        self._active = False
        self._stop("the node was deactivated")
        return TransitionCallbackReturn.SUCCESS

    def on_cleanup(self, state: LifecycleState) -> TransitionCallbackReturn:
        """Drop the bundle."""
        if self._station:
            self._station.pilot = None
        return TransitionCallbackReturn.SUCCESS

    def on_shutdown(self, state: LifecycleState) -> TransitionCallbackReturn:
        """Stop the arm for good."""
        self.finish()
        return TransitionCallbackReturn.SUCCESS

    def finish(self) -> None:
        """Bring the arm to rest before the process ends."""
        self._active = False
        self._stop("the node is shutting down")
        while self._station and self._station.supervisor.mode != "disarmed":
            time.sleep(self._station.pulse_period)
            self._station.pulse()

    def _load(self, settings: ControllerSettings) -> None:
        ensemble = load_bundle(settings.bundle, settings.device, settings.allow_imports).ensemble
        wanted = load_driver(settings.arm).model if settings.arm and not self._station else None
        model = cell_of(ensemble.constituents.task, wanted).arm
        self._station = self._station or Station(self, settings, model)
        self._station.seat(Pilot(ensemble, self._station.supervisor), settings)

    def _on_parameters(self, changes: list[Parameter]) -> SetParametersResult:
        """Swap the bundle or the speed. If that fails, all stays as it was."""
        if not self._station:
            return SetParametersResult(successful=True)
        try:
            settings = read_settings(self, NodeSettings, changes)
            if fixed := {change.name for change in changes} - _CHANGEABLE:
                raise InputError(f"{', '.join(sorted(fixed))} cannot change once configured")
            if (mode := self._station.supervisor.mode) != "disarmed":
                raise InputError(f"the arm is {mode}: stop it first")
            if self._station.pilot and any(change.name == "bundle" for change in changes):
                self._load(settings)
            elif self._station.pilot:  # the folder may hold another bundle by now
                self._station.seat(self._station.pilot, settings)
        except InputError as error:
            return SetParametersResult(reason=str(error))
        return SetParametersResult(successful=True)

    def _serve(self, name: str, handle: Callable[[], str]) -> None:
        def answer(request: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
            try:
                return Trigger.Response(success=True, message=handle())
            except InputError as error:
                return Trigger.Response(message=str(error))

        self.create_service(Trigger, name, answer)

    def _armable(self) -> Station:
        if not (self._active and self._station):
            raise InputError("the controller is not active")
        return self._station

    def _stop(self, reason: str) -> str:
        return self._station.stop(reason) if self._station else "disarmed"


def main() -> None:
    """Run the node."""
    torch.set_num_threads(1)  # one observation is too little work to share
    run(Controller)


if __name__ == "__main__":
    main()
