"""Which nodes to start, with which parameters. The launch files and the demo share these lists."""

from pathlib import Path
from typing import Any, NamedTuple

from pydantic import Field

from maxfollow_ros.ensemble.manifest import read_manifest
from maxfollow_ros.errors import InputError
from maxfollow_ros.files import SHARE, Schema
from maxfollow_ros.settings import Device, Seed, TrainSettings, UserPath
from maxfollow_ros.sim.composuite.description import recognise
from maxfollow_ros.sim.composuite.tasks import SHOWCASE, Task

# A simulated arm comes to no harm by waiting, and a busy machine can pause either process.
_SIMULATION_TIMEOUT = 5.0  # s


class SimulationSettings(Schema):
    """Run the simulator and the controller as separate processes, over ROS 2."""

    task: str | None = None
    """The task to simulate. By default the bundle's, or the IIWA's pick and place."""
    bundle: UserPath | None = None
    """The bundle to run. By default the one shipped for the task."""
    episodes: int = Field(1, ge=0)
    """How many episodes to run."""
    seed: Seed = 0
    """The seed of the first episode; the next ones count up from it."""
    lock_step: bool = False
    """Run as fast as the two nodes go, in place of keeping real time."""
    device: Device = "auto"
    """Where the value networks run. auto is the GPU if there is one."""


class NodeSpec(NamedTuple):
    """One of this package's executables, and its parameters."""

    executable: str
    parameters: dict[str, Any]


def simulation_nodes(settings: SimulationSettings) -> list[NodeSpec]:
    """The simulator, the controller and, if there are episodes to run, the conductor."""
    task, bundle = _task_and_bundle(settings)
    simulator = {"task": task.name, "seed": settings.seed, "lock_step": settings.lock_step}
    controller = {
        "bundle": str(bundle.resolve()),
        "device": settings.device,
        "timeout": _SIMULATION_TIMEOUT,
        "pose_lag": 0.0,  # the simulator stamps both alike
    }
    nodes = [NodeSpec("simulator", simulator), NodeSpec("controller", controller)]
    if settings.episodes:
        nodes.append(NodeSpec("conductor", {"episodes": settings.episodes}))
    return nodes


def training_nodes(settings: TrainSettings) -> list[NodeSpec]:
    """The trainer."""
    parameters = settings.model_dump(mode="json", exclude_defaults=True)
    # ROS would read a folder named `y` as true.
    return [NodeSpec("trainer", parameters | {"out": str(settings.out.absolute())})]


def _task_and_bundle(settings: SimulationSettings) -> tuple[Task, Path]:
    asked = Task.parse(settings.task) if settings.task else None
    bundle = settings.bundle or _shipped_bundle(asked.name if asked else SHOWCASE[0])
    trained = recognise(read_manifest(bundle).task)
    if asked and asked != trained:
        other = "arm" if asked.arm != trained.arm else "task"
        raise InputError(f"{bundle} is for another {other}: {trained.name}, not {asked.name}")
    return trained, bundle


def _shipped_bundle(task: str) -> Path:
    if not (folder := SHARE / "models" / task).is_dir():
        raise InputError(
            f"no bundle ships for {task}: make one with `maxfollow train --task {task} --out DIR`"
        )
    return folder
