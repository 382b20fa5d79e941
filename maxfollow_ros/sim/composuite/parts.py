"""The parts that a scene is laid out from, and CompoSuite's own in `config/composuite.yaml`."""

import dataclasses
import functools
from typing import Literal

from maxfollow_ros.arm.cell import Box, Delivery, Detour, Grasping
from maxfollow_ros.arm.cell_file import Randomisation
from maxfollow_ros.arm.profile import Pose, Vector
from maxfollow_ros.files import SHARE, Schema, read_yaml

Reward = Literal["pick_and_place", "push", "shelf", "trash_can", "set_down"]


class Shape(Schema):
    """A colliding primitive, in the frame of the part that it belongs to."""

    name: str = ""
    type: Literal["box", "cylinder", "plane"] = "box"
    size: tuple[float, ...]
    pos: Vector = (0, 0, 0)
    rough: bool = False  # resists twisting as much as sliding
    hard: bool = False  # makes stiff contacts, which also carry torsion


class Object(Schema):
    """The thing to be moved."""

    mass: float
    centre_of_mass: Vector
    inertia: Vector  # about the centre of mass, along `inertia_axes`
    inertia_axes: tuple[float, float, float, float] = (1, 0, 0, 0)  # w, x, y, z
    damping: float = 0.0005  # of its free joint
    start_z: float
    start_yaw: tuple[float, float] = (0, 0)  # rad
    rest_offset: float  # from the surface it stands on up to its origin
    radius: float  # clearance when it is placed
    rim_grasp: bool = False  # one finger may hold it by any part, not only by the pad
    grasping: Grasping
    shapes: tuple[Shape, ...]

    @property
    def grasp_height(self) -> float:
        """Of its first grasp, above the surface that it stands on."""
        return self.rest_offset + self.grasping.poses[0].position[2]


class Obstacle(Schema):
    """What is in the way, and the region that it leaves for the object to start in."""

    object_x: tuple[float, float]
    object_y: tuple[float, float]
    pose: Pose | None = None
    radius: float = 0
    detour: Detour = Detour()
    walls: tuple[Box, ...] = ()  # the shapes, as the arm has to keep clear of them in the world
    shapes: tuple[Shape, ...] = ()


class Objective(Schema):
    """The goal on its surface, and the furniture around it."""

    reward: Reward
    goal: Vector
    tolerance: float = 0  # m round the goal, for `set_down`; the other rewards have their own
    delivery: Delivery
    walls: tuple[Box, ...] = ()  # the furniture that the arm could run into
    shapes: tuple[Shape, ...]


class Parts(Schema):
    """Every part that a task can name."""

    objects: dict[str, Object]
    obstacles: dict[str, Obstacle]
    objectives: dict[str, Objective]
    furniture: tuple[Shape, ...]


@dataclasses.dataclass(frozen=True)
class Layout:
    """All that is simulated in one task, be it built in or a user's own."""

    arm: str
    object: Object
    obstacle: Obstacle
    objective: Objective
    furniture: tuple[Shape, ...]
    randomisation: Randomisation | None
    single_contacts: bool  # one for each convex pair on reference physics, as in CompoSuite


@functools.cache
def load_parts() -> Parts:
    """The built-in parts."""
    return read_yaml(SHARE / "config" / "composuite.yaml", Parts)
