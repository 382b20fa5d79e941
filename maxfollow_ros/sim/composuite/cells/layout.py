"""A cell file as the parts of a scene, in CompoSuite's world so that its policies apply."""

import math

import numpy as np

from maxfollow_ros.arm.cell import Delivery
from maxfollow_ros.arm.cell_file import CellFile, Solid
from maxfollow_ros.arm.kinematics import hand_pose
from maxfollow_ros.arm.profile import Pose, load_arm
from maxfollow_ros.arrays import Floats
from maxfollow_ros.sim.composuite.cells import grasps, routes
from maxfollow_ros.sim.composuite.cells.blocks import Block, vector
from maxfollow_ros.sim.composuite.parts import Layout, Object, Objective, Obstacle, Shape
from maxfollow_ros.sim.composuite.scene import uniform_body

_TABLE_SIZE = (1.0, 1.0, 0.1)  # as drawn; nothing falls off a plane
_PEDESTAL_RADIUS = 0.1


def lay_out(cell: CellFile) -> Layout:
    """Derive all that the file leaves out."""
    survey = _Survey(cell)
    item, wrist_angle = survey.object()
    obstacle, objective = survey.obstacle(), survey.objective(item, wrist_angle)
    return Layout(
        cell.arm,
        item,
        obstacle,
        objective,
        survey.furniture(),
        cell.randomise,
        single_contacts=False,
    )


def cell_origin(cell: CellFile) -> Floats:
    """The point in the world that a cell's places are measured from."""
    return np.subtract(load_arm(cell.arm).mount.position, (0, 0, cell.base_height))


class _Survey:
    """A cell's places in the world, and the parts that follow from them."""

    def __init__(self, cell: CellFile) -> None:
        self._cell, self._origin = cell, cell_origin(cell)
        self._walls = [Block.of(solid, self._origin) for solid in cell.obstacles]
        corners = np.transpose([cell.start.x, cell.start.y, (cell.start.z, cell.start.z)])
        self._start, self._goal = Block(*(self._origin + corners)), self._origin + cell.goal.at
        self._bounds = Block.enclosing([Block.of(solid) for solid in cell.object.shapes])

    def furniture(self) -> tuple[Shape, ...]:
        table = Shape(name="the table", type="plane", size=_TABLE_SIZE, pos=vector(self._origin))
        half = self._cell.base_height / 2
        middle = vector(self._origin + (0, 0, half))
        pedestal = Shape(
            name="the arm's pedestal", type="cylinder", size=(_PEDESTAL_RADIUS, half), pos=middle
        )
        return (table, pedestal) if half else (table,)

    def object(self) -> tuple[Object, float]:
        """The object about the middle of its bounds, and the wrist's usual angle to take it."""
        solids, mass = self._cell.object.shapes, self._cell.object.mass
        blocks = [Block.of(solid, -self._bounds.middle) for solid in solids]
        shapes = tuple(map(_shape, solids, [block.middle for block in blocks]))
        body, (least, most) = uniform_body(shapes, mass), np.radians(self._cell.start.yaw)
        is_round = all(shape.type == "cylinder" and shape.pos[:2] == (0, 0) for shape in shapes)
        yaw = 0 if is_round else (least + most) / 2
        pinches = grasps.find_pinches(blocks, body.ipos, yaw)
        item = Object(
            mass=mass,
            centre_of_mass=vector(body.ipos),
            inertia=tuple(body.inertia),
            inertia_axes=tuple(body.iquat),
            damping=0,  # CompoSuite's would make a light object unstable on fast physics
            start_z=self._start.low[2] + self._bounds.half[2],
            start_yaw=(least, most),
            rest_offset=self._bounds.half[2],
            radius=0,  # the start region is for its middle
            grasping=grasps.grasping(pinches, is_round),
            shapes=shapes,
        )
        return item, pinches[0].wrist_angle(yaw)

    def obstacle(self) -> Obstacle:
        """All the obstacles as one, which policies see at the middle of the first."""
        arm, start = load_arm(self._cell.arm), self._start
        home = np.array(hand_pose(arm.chain, arm.home)[0])
        middle = self._walls[0].middle if self._walls else np.zeros(3)
        pairs = enumerate(zip(self._cell.obstacles, self._walls, strict=True))
        return Obstacle(
            object_x=(start.low[0], start.high[0]),
            object_y=(start.low[1], start.high[1]),
            pose=Pose(position=vector(middle)) if self._walls else None,
            detour=routes.detour(home, start, self._walls),
            walls=tuple(wall.box for wall in self._walls),
            shapes=tuple(
                _shape(solid, wall.middle - middle, name=f"obstacles.{index}")
                for index, (solid, wall) in pairs
            ),
        )

    def objective(self, item: Object, wrist_angle: float) -> Objective:
        """Onto the goal with the hand as it took the object, so that it stands upright."""
        radius = math.hypot(*self._bounds.half[:2])
        carried = routes.end_of_carry(self._start, self._goal, self._origin, radius, self._walls)
        up_to_grasp = (0, 0, item.grasp_height)
        entry = vector(carried + up_to_grasp)
        end = vector(self._goal + up_to_grasp)
        orientation = grasps.pointing_down(wrist_angle)
        return Objective(
            reward="set_down",
            goal=vector(self._goal),
            tolerance=self._cell.goal.tolerance,
            delivery=Delivery(entry=(entry, entry), end=(end, end), orientation=orientation),
            shapes=(),
        )


def _shape(solid: Solid, middle: Floats, name: str = "") -> Shape:
    half = tuple(length / 2 for length in solid.box or solid.size[1:])
    return Shape(name=name, type="box" if solid.box else "cylinder", size=half, pos=vector(middle))
