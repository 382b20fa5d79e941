"""Choosing a grasp, getting to it, and telling from an observation whether it holds."""

import math

from maxfollow_ros.arm import observation as at
from maxfollow_ros.arm.geometry import (
    X_AXIS,
    Y_AXIS,
    Z_AXIS,
    Quaternion,
    add,
    cross,
    dot,
    into_box,
    inverse,
    multiply,
    norm,
    ramp,
    rotate,
    scale,
    subtract,
)
from maxfollow_ros.arm.kinematics import Frame, frame_at
from maxfollow_ros.arrays import Floats
from maxfollow_ros.compiled import kernel
from maxfollow_ros.ensemble.skills.guide import Guide

_GAP_AT_ZERO = 0.037  # m between the pads when both finger joints read 0
_OPEN_GAP = 0.054  # m; fingers nearer than this have begun to close
_STALLED = 0.01  # m/s
_MAX_STANDOFF = 0.08  # m


@kernel
def choose_grasp(guide: Guide, seen: Floats) -> Frame:
    """The hand pose, in the world, that is nearest to the preferred posture."""
    hand, item = frame_at(seen, at.HAND), frame_at(seen, at.OBJECT)
    to_item = inverse(item[1])
    place, turn = rotate(to_item, subtract(hand[0], item[0])), multiply(to_item, hand[1])
    posture, outward = multiply(to_item, guide.posture), rotate(to_item, X_AXIS)
    best, most = 0, -math.inf
    for index in range(len(guide.grasps)):
        position, orientation = frame_at(guide.grasps[index], 0)
        # Favouring what the hand is near keeps the choice from flickering between equals.
        merit = _likeness(orientation, posture) + 0.3 * _likeness(orientation, turn)
        if merit > most:  # what follows only subtracts
            merit -= 0.1 * norm(subtract(position, place))
            merit -= max(dot(rotate(orientation, Z_AXIS), outward) - guide.lean, 0.0)
            if merit > most:
                best, most = index, merit
    position, orientation = frame_at(guide.grasps[best], 0)
    return add(item[0], rotate(item[1], position)), multiply(item[1], orientation)


@kernel
def approach(guide: Guide, hand: Frame, grasp: Frame) -> Frame:
    """Where to head for a grasp: over the obstacle, then in along the fingers."""
    (x, _, z), (out_x, out_y, out_z) = hand[0], guide.out
    beyond = grasp[0][0] > out_x
    if beyond and x < out_x - 0.02:
        risen = ramp(out_z - z, 0.08, 0.02)
        return (x + risen * (out_x + 0.03 - x), out_y, out_z), grasp[1]

    # A funnel: the worse the aim, the farther back the hand stays. The metres for each radian are
    # higher for the axis that the fingers close along, since that one has to straddle the object.
    fingers = rotate(grasp[1], Z_AXIS)
    skew = norm(cross(rotate(hand[1], Y_AXIS), rotate(grasp[1], Y_AXIS)))
    turn = 2 * norm(multiply(hand[1], inverse(grasp[1]))[:3])
    miss = norm(cross(subtract(grasp[0], hand[0]), fingers))
    miss += 0.1 * max(skew - 0.15, 0.0) + 0.04 * max(turn - 0.2, 0.0)
    x, y, z = subtract(grasp[0], scale(fingers, _MAX_STANDOFF * ramp(miss, 0.004, 0.057)))
    return (max(x, out_x) if beyond else x, y, z), grasp[1]


@kernel
def straddles(guide: Guide, seen: Floats) -> bool:
    """Whether the object is between the fingers."""
    hand, item = frame_at(seen, at.HAND), frame_at(seen, at.OBJECT)
    return norm(into_box(guide.region, rotate(inverse(item[1]), subtract(hand[0], item[0])))) == 0


@kernel
def holds(guide: Guide, seen: Floats) -> bool:
    """Whether the fingers have closed on the object. Held askew, it stops them early."""
    stalled = abs(seen[at.FINGER_SPEEDS] - seen[at.FINGER_SPEEDS + 1]) < _STALLED
    widest = _OPEN_GAP - 0.002 if stalled else guide.width + 0.003
    return guide.width / 2 < gap(seen) < widest and straddles(guide, seen)


@kernel
def is_closing(guide: Guide, seen: Floats) -> bool:
    """Whether the fingers are part of the way onto the object."""
    return guide.width < gap(seen) < _OPEN_GAP and straddles(guide, seen)


@kernel
def gap(seen: Floats) -> float:
    """The distance between the pads, in metres."""
    return _GAP_AT_ZERO + float(seen[at.FINGERS]) - float(seen[at.FINGERS + 1])


@kernel
def _likeness(a: Quaternion, b: Quaternion) -> float:
    """The cosine of half the angle between two orientations."""
    return abs(dot(a[:3], b[:3]) + a[3] * b[3])
