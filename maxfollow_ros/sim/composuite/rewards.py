"""The staged rewards. Success pays 1; otherwise the best stage that applies pays."""

import math
from typing import get_args

from maxfollow_ros.arm.geometry import (
    Z_AXIS,
    Vector,
    norm,
    quaternion_at,
    ramp,
    rotate,
    subtract,
    vector_at,
)
from maxfollow_ros.arm.observation import HAND, OBJECT, OBJECT_TO_GOAL, READING_SIZE
from maxfollow_ros.arm.profile import JOINTS
from maxfollow_ros.arrays import Bools, Floats
from maxfollow_ros.compiled import kernel
from maxfollow_ros.sim.composuite.parts import Layout, Reward

PICK_AND_PLACE, PUSH, SHELF, TRASH_CAN, SET_DOWN = range(5)  # the order of `Reward`

_SUCCESS = 1.0  # no stage pays as much
_CENTRE_X, _CENTRE_Y = 0.1, 0.18  # of the bin and of the trash can
# An object that has been set down.
_RESTING, _STILL = 0.005, 0.05  # m from its resting height, m/s
_UPRIGHT = math.cos(math.radians(10))

# Which reward, the goal's tolerance, and how far above the goal the object is carried.
Rule = tuple[int, float, float]


def rule_of(task: Layout) -> Rule:
    """A task's objective, in the form that `score` reads."""
    objective = task.objective
    (*_, entry), (*_, end) = objective.delivery.entry[0], objective.delivery.end[0]
    return get_args(Reward).index(objective.reward), objective.tolerance, entry - end


@kernel
def score(
    rule: Rule,
    states: Floats,
    observations: Floats,
    actions: Floats,
    grasping: Bools,
    rewards: Floats,
    successes: Bools,
    terminated: Bools,
) -> None:
    """Fill the last three arrays, for states that the actions have just led to."""
    objective = rule[0]
    for index in range(len(observations)):
        seen, held = observations[index], grasping[index]
        item, hand = vector_at(seen, OBJECT), vector_at(seen, HAND)
        if objective == PICK_AND_PLACE:
            reward = _pick_and_place(item, hand, held)
        elif objective == PUSH:
            reward = _push(item, hand, held, vector_at(seen, OBJECT_TO_GOAL))
        elif objective == SHELF:
            pointing = rotate(quaternion_at(seen, HAND + 3), Z_AXIS)
            reward = _shelf(item, hand, held, pointing)
        elif objective == TRASH_CAN:
            reward = _trash_can(item, hand, held, actions[index, JOINTS] < 0)
        elif held:
            reward = _carry(vector_at(seen, OBJECT_TO_GOAL), rule[2])
        else:
            velocity = vector_at(states[index], READING_SIZE)
            reward = _SUCCESS if _is_set_down(seen, velocity, rule[1]) else _reach(item, hand)
        rewards[index], successes[index] = reward, reward == _SUCCESS
        terminated[index] = objective == PUSH and item[2] > 0.9


@kernel
def _pick_and_place(item: Vector, hand: Vector, held: bool) -> float:
    x, y, z = item
    above = abs(x - _CENTRE_X) < 0.2 and abs(y - _CENTRE_Y) < 0.175
    if above and 0.8 < z < 0.9 and _near(norm(subtract(item, hand)), 10) > 0.35:
        return _SUCCESS
    if not held:
        return _reach(item, hand)
    if above:
        return 0.7 + 0.2 * _near(max(z - 0.9, 0), 5)
    return _lift_and_hover(item, 1.05, above)


@kernel
def _push(item: Vector, hand: Vector, held: bool, to_goal: Vector) -> float:
    if math.hypot(to_goal[0], to_goal[1]) <= 0.03 and item[2] <= 0.9:
        return _SUCCESS
    return 0.3 + 0.4 * _near(norm(to_goal), 5) if held else _reach(item, hand)


@kernel
def _shelf(item: Vector, hand: Vector, held: bool, pointing: Vector) -> float:
    x, y, z = item
    in_line = abs(x - _CENTRE_X) < 0.2
    if in_line and 0.18 < y < 0.33 and 0.945 < z < 1.095:
        return _SUCCESS
    if in_line and 0.995 < z < 1.095:
        align = 0.5 + 0.3 * _near(math.acos(min(max(pointing[1], -1), 1)), 1)
        return 0.8 + 0.1 * _near(max(0.23 - y, 0), 5) if align > 0.6 else align
    return _lift(item, 1.05) if held else _reach(item, hand)


@kernel
def _trash_can(item: Vector, hand: Vector, held: bool, opening: bool) -> float:
    if _in_can(item):
        return 0.0 if _in_can(hand) else _SUCCESS
    if _over_can(item) and opening:
        return 0.95
    return _lift_and_hover(item, 1.11, _over_can(item)) if held else _reach(item, hand)


@kernel
def _is_set_down(seen: Floats, velocity: Vector, tolerance: float) -> bool:
    x, y, z = vector_at(seen, OBJECT_TO_GOAL)
    upright = rotate(quaternion_at(seen, OBJECT + 3), Z_AXIS)[2] > _UPRIGHT
    at_goal = math.hypot(x, y) <= tolerance and abs(z) < _RESTING
    return at_goal and upright and norm(velocity) < _STILL


@kernel
def _carry(to_goal: Vector, height: float) -> float:
    """More as the way that is left gets shorter: up to a height above the goal, across and down."""
    across, above = math.hypot(to_goal[0], to_goal[1]), -to_goal[2]
    far = ramp(across, 0.02, 0.08)
    vertical = far * (abs(height - above) + height) + (1 - far) * abs(above)
    return 0.3 + 0.5 * _near(across + vertical, 1.5)


@kernel
def _over_can(point: Vector) -> bool:
    return abs(point[0] - _CENTRE_X) < 0.08 and abs(point[1] - _CENTRE_Y) < 0.08


@kernel
def _in_can(point: Vector) -> bool:
    return _over_can(point) and 0.83 < point[2] < 0.93


@kernel
def _reach(item: Vector, hand: Vector) -> float:
    return 0.2 * _near(norm(subtract(item, hand)), 10)


@kernel
def _lift(item: Vector, height: float) -> float:
    return 0.3 + 0.2 * _near(abs(item[2] - height), 5)


@kernel
def _lift_and_hover(item: Vector, height: float, above: bool) -> float:
    lift = _lift(item, height)
    if lift <= 0.45:
        return lift
    distance = math.hypot(item[0] - _CENTRE_X, item[1] - _CENTRE_Y)
    return (0.5 if above else lift) + 0.2 * _near(distance, 2)


@kernel
def _near(distance: float, sharpness: float) -> float:
    return 1 - math.tanh(sharpness * distance)
