"""The parameters of the nodes, but for the trainer."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from maxfollow_ros.arm.hardware import CAUTIOUS_SPEED
from maxfollow_ros.arm.supervisor import Patience
from maxfollow_ros.files import Schema
from maxfollow_ros.settings import Device, Seed, UserPath

PoseNoise = Annotated[float, Field(ge=0, le=0.1)]
Speed = Annotated[float, Field(gt=0, le=1)]
Delay = Annotated[float, Field(ge=0, le=1)]


class ControllerSettings(Patience):
    """Read when the node is first configured. `bundle` and `speed` can change while disarmed."""

    bundle: UserPath
    """The folder of the bundle to run."""
    arm: str | None = None
    """A real arm's name or profile. Without one, actions go to the simulator."""
    speed: Speed = CAUTIOUS_SPEED
    """The share of the trained speed at which a real arm moves."""
    shadow: bool = False
    """Publish all but commands to the real arm."""
    allow_imports: bool = False
    """Import the Python modules that the bundle names. That runs their code."""
    device: Device = "auto"
    """Where the value networks run. auto is the GPU if there is one."""
    auto_activate: bool = True
    """Configure and activate at start-up. Nothing moves until the start service is called."""

    @model_validator(mode="after")
    def _check_shadow(self) -> Self:
        if self.shadow and not self.arm:
            raise ValueError("shadow needs an arm")
        return self


class NodeSettings(ControllerSettings):
    """With the one parameter that `arm.launch.py` does not offer."""

    conducted: bool = False
    """Let a conductor start and stop episodes. Only for an arm that is simulated."""


class SceneSettings(Schema):
    """Read at start-up, but for the seed, which each reset reads and then advances."""

    bundle: UserPath | None = None
    """The bundle whose task to simulate."""
    task: str | None = None
    """The task to simulate, without a bundle."""
    seed: Seed = 0
    """The seed of the next episode."""

    @model_validator(mode="after")
    def _check_source(self) -> Self:
        if (self.bundle is None) == (self.task is None):
            raise ValueError("give either bundle or task")
        return self


class SimulatorSettings(SceneSettings):
    """For the simulator that takes actions."""

    lock_step: bool = False
    """Take a step for each action, as fast as they come, in place of keeping real time."""


class StandInSettings(SceneSettings):
    """For the simulator that takes a real driver's commands."""

    arm: str | None = None
    """The profile of the driver to stand in for. By default, the built-in one for the task."""
    pose_noise: PoseNoise = 0
    """The standard deviation of each coordinate of the object's reported position, in metres."""
    delay: Delay = 0
    """Seconds that joint states and poses take to arrive."""
    speed: Speed = 1
    """The controller's share of the trained speed, with which an episode's time grows."""
    wait_for_command: bool = True
    """After a reset, begin the episode at the first command. A shadow never sends one."""


class VisualiserSettings(Schema):
    """Read at start-up. It follows the controller to another bundle by itself."""

    bundle: UserPath
    """The controller's bundle."""
    arm: str | None = None
    """The controller's real arm, if it has one."""


class ConductorSettings(Schema):
    """Read at start-up."""

    episodes: int = Field(1, gt=0)
    """How many episodes to run."""
