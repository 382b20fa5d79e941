"""Finding where the fingers can take an object from above. Points are in the object's frame."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from maxfollow_ros.arm.cell import Grasping
from maxfollow_ros.arm.profile import Pose
from maxfollow_ros.arrays import Floats
from maxfollow_ros.errors import InputError
from maxfollow_ros.sim.composuite.cells.blocks import Block, vector

# Closed fingers hardly press on less, and the skills take a wider gap for an open hand.
_NARROWEST, _WIDEST = 0.02, 0.05  # m
# From the point between the fingertips, in metres.
_TIP_BELOW, _PALM_ABOVE = 0.014, 0.035
_OPEN_SPAN, _FINGER_HALF_WIDTH, _PALM_HALF_WIDTH = 0.055, 0.006, 0.033
_DEEPEST = 0.025  # m below the top of a shape
_LEAST_OVERLAP = 0.01  # m of a shape's height that the fingers must cover
_OFF_THE_TABLE = 0.002  # m, for the fingertips
_REGION = 0.03  # m round a grasp
_TURN_COST = 0.005  # m off the centre of mass that is as bad as a radian of the wrist
_ROUND = 48  # turns at which a round object is taken


class Pinch(NamedTuple):
    """The fingers either side of one shape."""

    point: Floats
    axis: int  # that they close along: 0 for x, 1 for y
    width: float

    def wrist_angle(self, yaw: float) -> float:
        """The least turn from home, where they close along y, for an object at some yaw."""
        return math.remainder(yaw + (1 - self.axis) * math.pi / 2, math.pi)


def pointing_down(yaw: float) -> tuple[float, float, float, float]:
    """The orientation of a hand that points down, turned from home about the vertical."""
    return round(math.cos(yaw / 2), 6), round(math.sin(yaw / 2), 6), 0, 0


def find_pinches(blocks: Sequence[Block], centre_of_mass: Floats, yaw: float) -> list[Pinch]:
    """The best pinch for an object that starts at about `yaw`, then those as good and as wide."""

    def imbalance(pinch: Pinch) -> float:
        x, y, z = pinch.point - centre_of_mass
        return math.hypot(x, y) + max(-z, 0)  # from below its centre of mass, it can swing over

    floor = Block.enclosing(blocks).low[2]
    pinches = [_pinch(block, axis, centre_of_mass, floor) for block in blocks for axis in (1, 0)]
    pinches = _unhindered(_fitting(pinches), blocks)
    pinches.sort(key=lambda pinch: imbalance(pinch) + _TURN_COST * abs(pinch.wrist_angle(yaw)))
    best = pinches[0]
    return [p for p in pinches if p.width == best.width and imbalance(p) < imbalance(best) + 0.001]


def grasping(pinches: Sequence[Pinch], is_round: bool) -> Grasping:
    """The skills' hints. The region's middle, which they deliver, is straight above the origin."""
    poses = [
        Pose(position=vector(pinch.point), orientation=pointing_down(pinch.wrist_angle(0) + flip))
        for pinch in pinches
        for flip in (0, math.pi)
    ]
    x, y, _ = np.abs([pinch.point for pinch in pinches]).max(axis=0)
    return Grasping(
        poses=tuple(poses[:1] if is_round else poses),
        symmetry=_ROUND if is_round else 1,
        width=pinches[0].width,
        region=Block.around((0, 0, pinches[0].point[2]), np.add((x, y, 0), _REGION)).box,
    )


def _pinch(block: Block, axis: int, centre_of_mass: Floats, floor: float) -> Pinch:
    """Across a block, as near to the centre of mass as leaves the pads wholly on it."""
    slack = (block.half - _NARROWEST).clip(min=0) * (np.arange(3) == 1 - axis)
    point = centre_of_mass.clip(block.middle - slack, block.middle + slack)
    point[2] = max(point[2], block.high[2] - _DEEPEST, floor + _TIP_BELOW + _OFF_THE_TABLE)
    return Pinch(point, axis, round(2 * float(block.half[axis]), 6))


def _fitting(pinches: list[Pinch]) -> list[Pinch]:
    if fitting := [pinch for pinch in pinches if _NARROWEST <= pinch.width <= _WIDEST]:
        return fitting
    widths = sorted({pinch.width for pinch in pinches})
    fault = "wide" if widths[0] > _WIDEST else "thin" if widths[-1] < _NARROWEST else "wide or thin"
    raise InputError(
        f"the object is too {fault} for the gripper: one of its shapes must be {_NARROWEST} to "
        f"{_WIDEST} m across in x or y, not {' or '.join(f'{width:g}' for width in widths)}"
    )


def _unhindered(pinches: list[Pinch], blocks: Sequence[Block]) -> list[Pinch]:
    def is_clear(pinch: Pinch) -> bool:
        return not any(part.overlaps(block) for part in _swept(pinch) for block in blocks)

    def has_purchase(pinch: Pinch) -> bool:
        between = Block.around(pinch.point, (1e-6, 1e-6, _TIP_BELOW - _LEAST_OVERLAP))
        return any(map(between.overlaps, blocks))

    if not (pinches := list(filter(has_purchase, pinches))):
        raise InputError("the object is too flat for the fingers to take it from the table")
    if not (pinches := list(filter(is_clear, pinches))):
        raise InputError("the object's other shapes keep the hand from any that it could grip")
    return pinches


def _swept(pinch: Pinch) -> list[Block]:
    """What the two fingers and the palm pass through, as they come down open and close."""

    def column(near: float, far: float, half_width: float, bottom: float) -> Block:
        corners = np.array([(near, -half_width, bottom), (far, half_width, math.inf)])
        return Block(*(pinch.point + corners[:, (pinch.axis, 1 - pinch.axis, 2)]))

    face = pinch.width / 2 + 1e-4
    return [
        column(face, _OPEN_SPAN, _FINGER_HALF_WIDTH, -_TIP_BELOW),
        column(-_OPEN_SPAN, -face, _FINGER_HALF_WIDTH, -_TIP_BELOW),
        column(-_OPEN_SPAN, _OPEN_SPAN, _PALM_HALF_WIDTH, _PALM_ABOVE),
    ]
