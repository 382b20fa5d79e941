"""The parameters of the controller, the simulator and the conductor."""

from pydantic import Field, StrictBool

from maxfollow_ros.files import Schema
from maxfollow_ros.settings import Device, Seed, UserPath


class ControllerSettings(Schema):
    """Read when the node is configured."""

    bundle: UserPath
    """The folder of the bundle to run."""
    device: Device = "auto"
    """Where the value networks run. auto is the GPU if there is one."""
    timeout: float = Field(0.25, gt=0)
    """Seconds without usable input after which the arm is stopped."""
    pose_lag: float = Field(0.1, ge=0)
    """Seconds by which the stamps of the object's pose and of the joint state may differ."""
    auto_activate: StrictBool = True
    """Configure and activate at start-up. Nothing moves until the start service is called."""


class SimulatorSettings(Schema):
    """Read at start-up, but for the seed, which each reset reads and then advances."""

    task: str
    """The task to simulate."""
    seed: Seed = 0
    """The seed of the next episode."""
    lock_step: bool = False
    """Take a step for each action, as fast as they come, in place of keeping real time."""


class ConductorSettings(Schema):
    """Read at start-up."""

    episodes: int = Field(1, gt=0)
    """How many episodes to run."""
