"""How the hand gets to the object, and the object to the goal: over obstacles, or round them.

Points are in the world. Those of the object are the middle of its underside.
"""

import itertools
from collections.abc import Sequence

import numpy as np

from maxfollow_ros.arm.cell import Detour
from maxfollow_ros.arrays import Floats
from maxfollow_ros.sim.composuite.cells.blocks import Block, vector

_DOWN = (0, 0, -1)
_HAND_RADIUS, _HAND_HEIGHT = 0.06, 0.3  # m, with the wrist
_CLEARANCE = 0.06  # m; the skills set off sideways before they have risen all the way
_HIGHEST_LIFT = 0.35  # m; the arms are slow, and an episode is short
_SWERVE = 0.04  # m more to keep from an obstacle that the wrist passes too
_GLIDE = 0.1  # m more height for a slanting descent, or the object lands early and is dragged over
_SAMPLES = 64  # along a straight line


def end_of_carry(
    start: Block, goal: Floats, base: Floats, radius: float, walls: Sequence[Block]
) -> Floats:
    """Where an object of some radius is carried to, for `place` to go straight on to the goal.

    That is above the goal, unless something on the way is too tall. Then it is a point on the
    base's side of that obstacle, since the arm behind the hand has to get past it too.
    """
    radius, lowest = max(radius, _HAND_RADIUS), max(start.high[2], goal[2])

    def above(point: Floats, margin: float = 0) -> Floats:
        top = _top(_passed(start, point, radius + margin, walls), lowest)
        return np.r_[point[:2], top + _CLEARANCE]

    if (straight := above(goal))[2] <= lowest + _HIGHEST_LIFT:
        return straight
    for turning in np.linspace((start.middle + goal) / 2, base, _SAMPLES)[: _SAMPLES * 2 // 3]:
        entry = above(turning, _SWERVE)
        descent = _passed(Block(goal, goal), turning, radius + _SWERVE, walls)
        if entry[2] <= lowest + _HIGHEST_LIFT and _top(descent, goal[2]) == goal[2]:
            return entry + (0, 0, _GLIDE)
    return straight


def detour(home: Floats, start: Block, walls: Sequence[Block]) -> Detour:
    """The empty hand's way from home to the start region."""
    passed = _passed(start, home, _HAND_RADIUS, walls)
    top = _top(passed, start.high[2])
    if top == start.high[2]:
        return Detour(posture=_DOWN)
    out = start.low[0] - 0.01, start.middle[1], top + _CLEARANCE
    return Detour(out=vector(out), posture=_DOWN)


def _passed(region: Block, point: Floats, radius: float, walls: Sequence[Block]) -> list[Block]:
    """The walls within a radius of a straight line from the region to a point, seen from above."""
    sources = list(itertools.product(*np.linspace(region.low, region.high, 5).T))
    points = np.linspace(sources, point, _SAMPLES).reshape(-1, 3)
    return [wall for wall in walls if wall.distance_in_plan(points) < radius]


def _top(walls: Sequence[Block], height: float) -> float:
    """The height to clear, from `height` up. A wall that leaves room beneath it is passed under."""
    for wall in sorted(walls, key=lambda wall: wall.low[2]):
        if wall.low[2] < height + _CLEARANCE + _HAND_HEIGHT:
            height = max(height, wall.high[2])
    return float(height)
