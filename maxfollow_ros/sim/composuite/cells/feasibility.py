"""Refusing a cell that the arm and its gripper cannot manage, before training starts."""

import itertools
import math

import mujoco
import mujoco.minimize
import numpy as np
from numpy.typing import ArrayLike

from maxfollow_ros.arm.cell_file import CellFile, Randomisation
from maxfollow_ros.arm.geometry import Z_AXIS, rotate
from maxfollow_ros.arm.kinematics import hand_pose
from maxfollow_ros.arm.observation import READ_OBJECT
from maxfollow_ros.arm.profile import JOINTS, ArmProfile, load_arm
from maxfollow_ros.arrays import Bools, Floats
from maxfollow_ros.errors import InputError
from maxfollow_ros.sim.composuite.cells.layout import cell_origin
from maxfollow_ros.sim.composuite.parts import Layout
from maxfollow_ros.sim.composuite.scene import OPEN_FINGERS, build_scene
from maxfollow_ros.sim.composuite.stepping import squeeze

_GRAVITY = 9.81
_PLAY = 0.002  # m by which a measurement may be off
_SPACING, _YAWS = 0.015, 5  # of the starts that are tried: m, and how many
_TILT_WEIGHT = 0.02  # m/rad, so that the hand may lean by some 6 degrees


def check_feasible(cell: CellFile, layout: Layout) -> None:
    """Raise an `InputError` with the first cause found."""
    _check_weight(cell, layout)
    _check_goal_is_elsewhere(cell)
    _check_reach(cell, layout)
    _check_room(cell, layout)


def _check_weight(cell: CellFile, layout: Layout) -> None:
    ranges, width = cell.randomise or Randomisation(), layout.object.grasping.width
    mass, friction = max(ranges.mass or [cell.object.mass]), ranges.friction[0]
    if mass > (most := 2 * friction * squeeze(width) / _GRAVITY):
        raise InputError(
            f"the object is too heavy at {mass:g} kg: {width:g} m wide and with a friction of "
            f"{friction:g}, more than {most:.2f} kg slips from the fingers"
        )


def _check_goal_is_elsewhere(cell: CellFile) -> None:
    x, y, z = cell.goal.at
    nearest = np.clip(x, *cell.start.x), np.clip(y, *cell.start.y), cell.start.z
    if math.dist(nearest, (x, y, z)) <= cell.goal.tolerance:
        raise InputError("the goal overlaps the start region, so doing nothing would succeed")


def _check_reach(cell: CellFile, layout: Layout) -> None:
    arm, start = load_arm(cell.arm), cell.start
    up_to_grasp = (0, 0, layout.object.grasp_height)
    # The corners include the farthest start, and the point nearest to the base may be on an edge.
    edges = [(*ends, float(np.clip(0, *ends))) for ends in (start.x, start.y)]
    places = [("start", place) for place in sorted(set(itertools.product(*edges, [start.z])))]
    for what, place in [*places, ("goal", cell.goal.at)]:
        if not _reaches(arm, cell_origin(cell) + place + up_to_grasp):
            raise InputError(
                f"the {what} at {_written(place)} is out of the {cell.arm}'s reach, "
                "with the hand pointing down"
            )


def _reaches(arm: ArmProfile, target: Floats) -> bool:
    """Whether a downward hand gets to a point, within the joints' ranges."""
    chain = arm.chain
    bounds = np.transpose([joint.range for joint in arm.joints]).clip(-10, 10)  # must be finite

    def error(angles: Floats) -> Floats:
        position, orientation = hand_pose(chain, np.ascontiguousarray(angles))
        tilt = np.add(rotate(orientation, Z_AXIS), Z_AXIS)
        return np.r_[position - target, _TILT_WEIGHT * tilt]

    for turn in (0, 2, -2):  # of the first joint, for points beside and behind the base
        angles, _ = mujoco.minimize.least_squares(
            arm.home + turn * np.eye(JOINTS)[0],
            lambda columns: np.transpose([error(column) for column in columns.T]),
            bounds=list(bounds),
            verbose=0,
        )
        if np.linalg.norm(error(angles)) <= _PLAY:
            return True
    return False


def _check_room(cell: CellFile, layout: Layout) -> None:
    scene, start = _Scene(cell, layout), cell.start
    if blocker := scene.blocks_the_arm():
        raise InputError(f"{blocker} is in the way of the {cell.arm} at home, where it starts")
    xs, ys = (np.linspace(*ends, int(np.ptp(ends) / _SPACING) + 2) for ends in (start.x, start.y))
    yaws = np.unique(np.linspace(*layout.object.start_yaw, _YAWS))
    for x, y, yaw in itertools.product(xs, ys, yaws):
        if fault := scene.fault((x, y, start.z), yaw, with_arm=True):
            raise InputError(f"at the start {_written((x, y, start.z))}, the object {fault}")
    # The goal takes the object at any yaw.
    faults = [scene.fault(cell.goal.at, yaw) for yaw in (*yaws, 0, math.pi / 2)]
    if all(faults):
        raise InputError(f"at the goal {_written(cell.goal.at)}, the object {faults[0]}")


class _Scene:
    """The arm at home, and the object wherever it is tried."""

    def __init__(self, cell: CellFile, layout: Layout) -> None:
        self._model = build_scene(layout).compile()
        self._data = mujoco.MjData(self._model)
        self._data.qpos[:READ_OBJECT] = (*load_arm(cell.arm).home, *OPEN_FINGERS)
        self._origin = cell_origin(cell) + (0, 0, layout.object.rest_offset)
        bodies = self._model.geom_bodyid
        self._is_object, self._is_fixed = bodies == self._model.body("object").id, bodies == 0
        self._is_arm = ~self._is_object & ~self._is_fixed
        self._is_base = self._is_arm & (self._model.body_weldid[bodies] == 0)

    def blocks_the_arm(self) -> str:
        """The name of something that the arm is in, if any."""
        self._put((0, 0, 100), 0)
        return self._name(self._touching(self._is_arm, self._is_fixed))

    def fault(self, place: tuple[float, ...], yaw: float, with_arm: bool = False) -> str:
        """What keeps the object from standing at a place of the cell, if anything."""
        self._put(np.add(place, (0, 0, _PLAY)), yaw)
        if blocker := self._name(self._touching(self._is_object, self._is_fixed)):
            return f"is inside {blocker}"
        if self._touching(self._is_object, self._is_base):
            return "is inside the arm's base"
        if with_arm and self._touching(self._is_object, self._is_arm):
            return "touches the arm at home"
        self._put(np.subtract(place, (0, 0, _PLAY)), yaw)
        return "" if self._touching(self._is_object, self._is_fixed) else "has nothing to stand on"

    def _put(self, place: ArrayLike, yaw: float) -> None:
        turn = math.cos(yaw / 2), 0, 0, math.sin(yaw / 2)
        self._data.qpos[READ_OBJECT:] = *np.add(self._origin, place), *turn
        mujoco.mj_kinematics(self._model, self._data)
        mujoco.mj_collision(self._model, self._data)

    def _touching(self, these: Bools, those: Bools) -> list[int]:
        """Which of those geoms are in contact with any of these."""
        pairs = self._data.contact.geom.tolist()
        return [b for pair in pairs for a, b in (pair, pair[::-1]) if these[a] and those[b]]

    def _name(self, geoms: list[int]) -> str:
        return self._model.geom(geoms[0]).name if geoms else ""


def _written(place: tuple[float, ...]) -> str:
    return f"[{', '.join(f'{round(length, 3):g}' for length in place)}]"
