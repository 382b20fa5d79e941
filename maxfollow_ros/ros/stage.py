"""What the two simulator nodes share: a task, numbered episodes, and how each one ended."""

from abc import ABC, abstractmethod

from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.node import Node
from rclpy.parameter import Parameter
from std_srvs.srv import Trigger

from maxfollow_ros.ensemble.manifest import read_manifest
from maxfollow_ros.errors import InputError
from maxfollow_ros.ros import messages
from maxfollow_ros.ros.parameters import SceneSettings
from maxfollow_ros.ros.runtime import declare_settings, read_settings
from maxfollow_ros.sim.composuite.description import recognise
from maxfollow_ros.sim.composuite.tasks import Task
from maxfollow_ros.sim.episode import Episode


class Stage(Node, ABC):
    """A node named `simulator`, as the conductor expects one."""

    finished = False

    def __init__(self, schema: type[SceneSettings]) -> None:
        super().__init__("simulator", automatically_declare_parameters_from_overrides=True)
        declare_settings(self, schema)
        self._schema, settings = schema, read_settings(self, schema)
        bundle, name = settings.bundle, settings.task or ""
        self.task = recognise(read_manifest(bundle).task) if bundle else Task.parse(name)
        self._outcome = self.create_publisher(DiagnosticStatus, "~/episode", messages.LATCHED)
        self.create_service(Trigger, "~/reset", self._on_reset)

    @abstractmethod
    def reset(self, seed: int) -> None:
        """Begin a new episode."""

    def finish(self) -> None:
        """Nothing is left to send."""

    def tell_outcome(self, episode: Episode, earned: float, steps: int, **more: str) -> None:
        """Publish how an episode ended. `earned` and `steps` are in the task's own steps."""
        fields = {
            "seed": episode.seed,
            "return": earned,
            "success": episode.succeeded,
            "steps": steps,
        }
        text = "the simulation went unstable" if episode.unstable else "over"
        status = messages.write_status("episode", text, fields | more, episode.unstable)
        self._outcome.publish(status)

    def _on_reset(self, request: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        try:
            seed = read_settings(self, self._schema).seed
        except InputError as error:
            return Trigger.Response(message=str(error))
        self.set_parameters([Parameter("seed", value=seed + 1)])
        self.reset(seed)
        return Trigger.Response(success=True, message=f"seed {seed}")
