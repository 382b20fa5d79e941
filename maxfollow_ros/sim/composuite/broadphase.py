"""Choosing the few geom pairs that MuJoCo has to test for contact.

MuJoCo's own search suits large scenes, and would take a third of the time in these small ones.
Here every pair that may collide is compiled as an explicit pair, and before each physics step the
model's pair table is cut down to those that no cheap test can rule out. The contacts are the same.
"""

import copy
import itertools
import math
from typing import NamedTuple

import mujoco
import numpy as np

from maxfollow_ros.arm.geometry import Vector, add, dot, subtract, vector_at
from maxfollow_ros.arrays import Bools, Floats, Ints
from maxfollow_ros.compiled import kernel
from maxfollow_ros.sim.composuite.engine import pair_count

_ROUNDING = 1e-5  # m; more than float32 loses
_FLOOR_DEPTH = 10.0  # m; a plane is bounded as a slab that reaches this far in every direction


def compile_with_pairs(scene: mujoco.MjSpec) -> mujoco.MjModel:
    """Compile a scene with its collision rules spelled out as explicit pairs."""
    model = scene.compile()
    geoms = sorted(scene.geoms, key=lambda geom: geom.id)
    for geom in geoms:
        geom.name = geom.name or f"geom{geom.id}"
    for first, second in _colliding_pairs(model):
        # With these left undefined, the compiler mixes the two geoms' values as the engine would.
        undefined = {"friction": [math.nan] * 5, "solref": [math.nan] * 2, "solimp": [math.nan] * 5}
        names = {"geomname1": geoms[first].name, "geomname2": geoms[second].name}
        scene.add_pair(condim=model.geom_condim[[first, second]].max(), **names, **undefined)
    for geom in geoms:
        geom.contype = geom.conaffinity = 0
    return scene.compile()


def _colliding_pairs(model: mujoco.MjModel) -> list[tuple[int, int]]:
    """MuJoCo's rule: the masks match, and the bodies are neither welded nor parent and child."""
    weld = model.body_weldid[model.geom_bodyid]
    parent = model.body_weldid[model.body_parentid[weld]]
    matches = (model.geom_contype[:, None] & model.geom_conaffinity) != 0
    is_child = (parent[:, None] == weld) & (weld != 0)
    collides = (matches | matches.T) & (weld[:, None] != weld) & ~is_child & ~is_child.T
    return [pair for pair in itertools.combinations(range(model.ngeom), 2) if collides[pair]]


class PairTable(NamedTuple):
    """The columns in which this scene's pairs differ."""

    first: Ints
    second: Ints
    dimensions: Ints
    friction: Floats
    solref: Floats
    solimp: Floats


class Broadphase(NamedTuple):
    """One thread's view of its model and data, with working space. G geoms, P pairs."""

    every: PairTable
    active: PairTable  # the model's own table
    active_count: Ints
    position: Floats  # (G, 3), MuJoCo's
    rotation: Floats  # (G, 9), MuJoCo's
    box: Floats  # (G, 6): centre and half-sizes in the geom's frame
    is_cylinder: Bools
    first_moving: int  # the geoms before this one are fixed to the world
    bounds: Floats  # (6, G padded): centre and half-sizes along the world's axes
    gaps: Floats  # (G, G padded): between those boxes
    cell: Ints  # (P,): each pair's place in `gaps`
    near: Ints  # (P,): the pairs that `find_near` found
    clear_until: Floats  # (P,): for each of those, the travel before which it cannot touch

    @classmethod
    def attach(cls, model: mujoco.MjModel, data: mujoco.MjData) -> "Broadphase":
        """Take over the pair table of a model from `compile_with_pairs`."""
        columns = ("geom1", "geom2", "dim", "friction", "solref", "solimp")
        active = PairTable(*(getattr(model, f"pair_{column}") for column in columns))
        box = model.geom_aabb.copy()
        box[model.geom_type == mujoco.mjtGeom.mjGEOM_PLANE] = (
            0,
            0,
            -_FLOOR_DEPTH,
            *[_FLOOR_DEPTH] * 3,
        )
        padded = -(-model.ngeom // 16) * 16  # whole SIMD registers
        return cls(
            every=copy.deepcopy(active),
            active=active,
            active_count=pair_count(model),
            position=data.geom_xpos,
            rotation=data.geom_xmat,
            box=box,
            is_cylinder=model.geom_type == mujoco.mjtGeom.mjGEOM_CYLINDER,
            first_moving=int(np.flatnonzero(model.body_weldid[model.geom_bodyid])[0]),
            bounds=np.zeros((6, padded), np.float32),
            gaps=np.zeros((model.ngeom, padded), np.float32),
            cell=(np.maximum(*active[:2]) * padded + np.minimum(*active[:2])).astype(np.uint32),
            near=np.zeros(model.npair, np.int32),
            clear_until=np.zeros(model.npair),
        )


@kernel
def find_near(phase: Broadphase, reach: float) -> int:
    """List the pairs whose world-aligned boxes are within `reach` metres. Returns their number."""
    bounds, gaps = phase.bounds, phase.gaps
    for geom in range(len(phase.box)):
        rotation, box = phase.rotation[geom], phase.box[geom]
        for axis in range(3):
            x, y, z = vector_at(rotation, 3 * axis)
            bounds[axis, geom] = phase.position[geom, axis] + dot((x, y, z), vector_at(box, 0))
            bounds[3 + axis, geom] = dot((abs(x), abs(y), abs(z)), vector_at(box, 3))
    # Every geom against every other is less work than pair by pair, because it vectorises.
    x, y, z, wide, long, high = bounds[0], bounds[1], bounds[2], bounds[3], bounds[4], bounds[5]
    for a in range(phase.first_moving, len(phase.box)):
        row, own = gaps[a], (x[a], y[a], z[a], wide[a], long[a], high[a])
        for b in range(len(row)):
            row[b] = max(
                abs(own[0] - x[b]) - own[3] - wide[b],
                abs(own[1] - y[b]) - own[4] - long[b],
                abs(own[2] - z[b]) - own[5] - high[b],
            )
    count = 0
    for pair in range(len(phase.near)):
        gap = gaps.flat[phase.cell[pair]] - _ROUNDING
        if gap < reach:
            phase.near[count], phase.clear_until[count] = pair, gap
            count += 1
    return count


@kernel
def activate_close(phase: Broadphase, near_count: int, travel: float) -> None:
    """Leave in the model the near pairs that may touch now.

    Args:
        phase: With current geom poses.
        near_count: What `find_near` returned.
        travel: A bound on how far any two geoms have moved together since then, in metres.
    """
    every, active, count = phase.every, phase.active, 0
    for index in range(near_count):
        if travel < phase.clear_until[index]:
            continue
        pair = phase.near[index]
        gap = separation(phase, every.first[pair], every.second[pair])
        phase.clear_until[index] = travel + gap
        if gap > 0:
            continue
        active.first[count], active.second[count] = every.first[pair], every.second[pair]
        active.dimensions[count] = every.dimensions[pair]
        for column in range(5):
            active.friction[count, column] = every.friction[pair, column]
            active.solimp[count, column] = every.solimp[pair, column]
        for column in range(2):
            active.solref[count, column] = every.solref[pair, column]
        count += 1
    phase.active_count[0] = count


@kernel
def separation(phase: Broadphase, a: int, b: int) -> float:
    """A lower bound on the distance between two geoms, from the axes of their boxes."""
    axes_a, axes_b = _axes(phase.rotation[a]), _axes(phase.rotation[b])
    centre_a = add(vector_at(phase.position[a], 0), _to_world(phase.rotation[a], phase.box[a]))
    centre_b = add(vector_at(phase.position[b], 0), _to_world(phase.rotation[b], phase.box[b]))
    offset = subtract(centre_b, centre_a)
    size_a, size_b = vector_at(phase.box[a], 3), vector_at(phase.box[b], 3)
    return max(
        _gap_along(axes_a, size_a, offset, axes_b, size_b, phase.is_cylinder[b]),
        _gap_along(axes_b, size_b, offset, axes_a, size_a, phase.is_cylinder[a]),
    )


Axes = tuple[Vector, Vector, Vector]


@kernel
def _axes(r: Floats) -> Axes:
    return (r[0], r[3], r[6]), (r[1], r[4], r[7]), (r[2], r[5], r[8])


@kernel
def _to_world(r: Floats, local: Floats) -> Vector:
    v = vector_at(local, 0)
    return dot(vector_at(r, 0), v), dot(vector_at(r, 3), v), dot(vector_at(r, 6), v)


@kernel
def _gap_along(
    axes: Axes, size: Vector, offset: Vector, other: Axes, other_size: Vector, cylinder: bool
) -> float:
    return max(
        abs(dot(axes[0], offset)) - size[0] - _extent(axes[0], other, other_size, cylinder),
        abs(dot(axes[1], offset)) - size[1] - _extent(axes[1], other, other_size, cylinder),
        abs(dot(axes[2], offset)) - size[2] - _extent(axes[2], other, other_size, cylinder),
    )


@kernel
def _extent(direction: Vector, axes: Axes, size: Vector, cylinder: bool) -> float:
    x, y, z = dot(direction, axes[0]), dot(direction, axes[1]), dot(direction, axes[2])
    across = size[0] * math.sqrt(x * x + y * y) if cylinder else size[0] * abs(x) + size[1] * abs(y)
    return across + size[2] * abs(z)
