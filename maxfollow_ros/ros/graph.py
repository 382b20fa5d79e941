"""Which nodes to start, with which parameters. The launch files and the demo share these lists."""

from pathlib import Path
from typing import Any, NamedTuple, Self

from pydantic import Field, model_validator

from maxfollow_ros.arm.driver import load_driver
from maxfollow_ros.ensemble.manifest import read_manifest
from maxfollow_ros.ensemble.pilot import cell_of
from maxfollow_ros.errors import InputError
from maxfollow_ros.files import SHARE, Schema
from maxfollow_ros.ros.parameters import ControllerSettings, Delay, PoseNoise, Speed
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
    allow_imports: bool = False
    """Import the Python modules that the bundle names. That runs their code."""


class Watched(Schema):
    """What both launch files with an arm take."""

    rviz: bool = False
    """Open rviz2 on the arm, its cell and the values."""


class LaunchSettings(Watched, SimulationSettings):
    """Run a simulation in the user's own graph."""


class DemoSettings(SimulationSettings):
    """What only a private graph may do: a real arm would obey commands meant for its stand-in."""

    as_hardware: bool = False
    """Let the simulator stand in for the arm's real driver, and control it as a real arm."""
    arm: str | None = None
    """With --as-hardware: your own profile, in place of the built-in one."""
    pose_noise: PoseNoise = 0
    """With --as-hardware: the standard deviation of the object's reported position, in metres."""
    delay: Delay = 0
    """With --as-hardware: the seconds that joint states and poses take to arrive."""
    speed: Speed = 1
    """With --as-hardware: the share of the trained speed. A real arm starts at 0.25."""
    shadow: bool = False
    """With --as-hardware: decide, but command nothing."""
    view: bool = False
    """Watch in MuJoCo's viewer."""
    video: UserPath | None = None
    """Record the first episode, with its values, as .mp4, .webp or .gif."""

    @model_validator(mode="after")
    def _check_mode(self) -> Self:
        if self.as_hardware and self.lock_step:
            raise ValueError("hardware keeps real time, so --as-hardware excludes --lock-step")
        is_special = self.arm or self.pose_noise or self.delay or self.speed != 1 or self.shadow
        if is_special and not self.as_hardware:
            raise ValueError(
                "--arm, --pose-noise, --delay, --speed and --shadow need --as-hardware"
            )
        return self


class ArmSettings(Watched, ControllerSettings):
    """Run the controller on a real arm."""

    arm: str
    """iiwa, jaco, gen3, panda, or a YAML file with your changes to one of them."""


class NodeSpec(NamedTuple):
    """One of this package's executables, and its parameters."""

    executable: str
    parameters: dict[str, Any]


def simulation_nodes(settings: SimulationSettings) -> list[NodeSpec]:
    """The simulator, the controller and, if there are episodes to run, the conductor."""
    task, bundle = _task_and_bundle(settings)
    shared = {"bundle": str(bundle.resolve())}
    scene = shared | {"seed": settings.seed}
    controller: dict[str, Any] = shared | {
        "device": settings.device,
        "allow_imports": settings.allow_imports,
        "timeout": _SIMULATION_TIMEOUT,
        "conducted": True,
    }
    if isinstance(settings, DemoSettings) and settings.as_hardware:
        arm = {"arm": _checked_arm(settings.arm or task.arm, bundle), "speed": settings.speed}
        flaws = {"pose_noise": settings.pose_noise, "delay": settings.delay}
        simulator = NodeSpec(
            "stand_in", scene | arm | flaws | {"wait_for_command": not settings.shadow}
        )
        controller |= arm | {"shadow": settings.shadow, "pose_lag": _SIMULATION_TIMEOUT}
    else:
        simulator = NodeSpec("simulator", scene | {"lock_step": settings.lock_step})
        controller |= {"pose_lag": 0.0}  # the simulator stamps both alike
    nodes = [simulator, NodeSpec("controller", controller)]
    if isinstance(settings, Watched) and settings.rviz:
        nodes.append(NodeSpec("visualiser", shared))
    if settings.episodes:
        nodes.append(NodeSpec("conductor", {"episodes": settings.episodes}))
    return nodes


def arm_nodes(settings: ArmSettings) -> list[NodeSpec]:
    """The controller, and perhaps a visualiser. Nothing here starts the arm."""
    arm = _checked_arm(settings.arm, settings.bundle)
    paths = {"arm": arm, "bundle": str(settings.bundle.resolve())}
    controller = NodeSpec("controller", settings.model_dump(mode="json", exclude={"rviz"}) | paths)
    return [controller, NodeSpec("visualiser", paths)] if settings.rviz else [controller]


def training_nodes(settings: TrainSettings) -> list[NodeSpec]:
    """The trainer."""
    parameters = settings.model_dump(mode="json", exclude_defaults=True)
    # ROS would read a folder named `y` as true.
    return [NodeSpec("trainer", parameters | {"out": str(settings.out.absolute())})]


def frame_prefix(namespace: str) -> str:
    """What the visualiser's frames begin with. tf2 has one tree for all namespaces."""
    return f"{namespace.strip('/')}/maxfollow_".lstrip("/")


def _task_and_bundle(settings: SimulationSettings) -> tuple[Task, Path]:
    """What a simulation runs. The task is the one that the bundle describes."""
    asked = Task.parse(settings.task) if settings.task else None
    bundle = settings.bundle or _shipped_bundle(asked.name if asked else SHOWCASE[0])
    trained = recognise(read_manifest(bundle).task)
    if asked and asked != trained:
        other = "arm" if asked.arm != trained.arm else "task"
        raise InputError(f"{bundle} is for another {other}: {trained.name}, not {asked.name}")
    return trained, bundle


def _checked_arm(arm: str, bundle: Path) -> str:
    """Refuse a bad profile once, before every node would."""
    cell_of(read_manifest(bundle).task, load_driver(arm).model)
    return arm


def _shipped_bundle(task: str) -> Path:
    if not (folder := SHARE / "models" / task).is_dir():
        raise InputError(
            f"no bundle ships for {task}: make one with `maxfollow train --task {task} --out DIR`"
        )
    return folder
