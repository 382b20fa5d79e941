"""Built-in constituents. Each does one part of moving an object, and none can finish a task.

A skill that is chosen a little early first finishes the part before its own. One that is chosen
far too early does only its own part, which earns less than the skill that was due.
"""

import math

import numpy as np

from maxfollow_ros.arm import observation as at
from maxfollow_ros.arm.geometry import (
    Vector,
    add,
    into_box,
    norm,
    pointed,
    ramp,
    rotate,
    scale,
    store,
    subtract,
    vector_at,
)
from maxfollow_ros.arm.kinematics import Frame, frame_at
from maxfollow_ros.arm.profile import JOINTS, load_arm
from maxfollow_ros.arrays import Floats
from maxfollow_ros.compiled import kernel
from maxfollow_ros.ensemble.skills.grasping import (
    approach,
    choose_grasp,
    gap,
    holds,
    is_closing,
    straddles,
)
from maxfollow_ros.ensemble.skills.guide import Guide
from maxfollow_ros.ensemble.skills.steering import TARGET_SIZE, Steering
from maxfollow_ros.errors import InputError
from maxfollow_ros.task_spec import TaskSpec

SKILLS = ("reach", "lift", "carry", "place", "release")
_REACH, _LIFT, _CARRY, _PLACE, _RELEASE = range(len(SKILLS))

_OPEN, _CLOSE = -1.0, 1.0
_EXACT, _STEADY, _LOOSE = 0.09, 0.055, 0.03  # m/rad: how much the hand's orientation matters
_NEARLY = 0.11  # m, about 20 steps: from this near, a skill finishes the part before its own
_ARRIVED = 0.016  # m
_AT_REST = 0.03  # rad/s
_HANGING = (0.35, 0.1, -0.9)  # fingers down: the load cannot twist out, and the wrist rides high
_SET_DOWN_Z = 0.875  # m

# The hand's pose, how much its orientation matters, and the grip.
Aim = tuple[Frame, float, float]


class Skill:
    """A built-in skill on one task's arm."""

    def __init__(self, name: str, task: TaskSpec) -> None:
        if name not in SKILLS:
            raise InputError(f"unknown skill '{name}': choose from {', '.join(SKILLS)}")
        if not task.cell or not task.cell.handling:
            raise InputError(
                f"the skill '{name}' needs an arm and an object to handle, and {task.name} has none"
            )
        self.name = name
        self._guide = Guide.of(task.cell.handling)
        self._steer = Steering(load_arm(task.cell.arm), task.cell.handling.walls)

    def __call__(self, observations: Floats) -> Floats:
        """The skill's action for each observation."""
        count = len(observations)
        targets, actions = np.empty((count, TARGET_SIZE)), np.empty((count, JOINTS + 1))
        _fill_targets(SKILLS.index(self.name), self._guide, observations, targets, actions)
        actions[:, :JOINTS] = self._steer(observations, targets)
        return actions


@kernel
def _fill_targets(
    skill: int, guide: Guide, observations: Floats, targets: Floats, actions: Floats
) -> None:
    for index in range(len(observations)):
        seen = observations[index]
        pose, weight, actions[index, JOINTS] = _aim(skill, guide, seen)
        headroom = guide.ceiling - seen[at.OBJECT + 2] if holds(guide, seen) else math.inf
        store(targets[index], 0, pose[0] + pose[1] + (weight, headroom))


@kernel
def _aim(skill: int, guide: Guide, seen: Floats) -> Aim:
    if skill == _REACH:
        return approach(guide, frame_at(seen, at.HAND), choose_grasp(guide, seen)), _EXACT, _OPEN
    if not holds(guide, seen):
        takes = skill == _LIFT or (skill != _RELEASE and straddles(guide, seen))
        return _take(guide, seen) if takes else _withdraw(guide, seen)
    if skill == _LIFT:
        position, orientation = frame_at(seen, at.HAND)
        return (add(position, (0.0, 0.0, _climb(guide, seen))), orientation), _STEADY, _CLOSE
    if skill == _CARRY:
        return _move(guide, seen, _to_entry(guide, seen), _CLOSE)
    return _place(guide, seen) if skill == _PLACE else _release(guide, seen)


@kernel
def _take(guide: Guide, seen: Floats) -> Aim:
    """Finish the approach, and close. Fingers that have missed open again."""
    hand, grasp = frame_at(seen, at.HAND), choose_grasp(guide, seen)
    if is_closing(guide, seen):  # the object may tip as it is squeezed; turning after it never ends
        return (grasp[0], hand[1]), _STEADY, _CLOSE
    distance = norm(subtract(grasp[0], hand[0]))
    if distance > _NEARLY:
        return _withdraw(guide, seen)
    speed = math.hypot(norm(vector_at(seen, at.SPEEDS)), norm(vector_at(seen, at.SPEEDS + 3)))
    ready = distance < _ARRIVED or (speed < _AT_REST and straddles(guide, seen))  # or blocked
    grip = _CLOSE if ready and gap(seen) > guide.width else _OPEN
    return approach(guide, hand, grasp), _EXACT, grip


@kernel
def _withdraw(guide: Guide, seen: Floats) -> Aim:
    """Raise the open hand out of the way."""
    rise = guide.entry[0][2] + 0.1 - seen[at.HAND + 2]
    return _move(guide, seen, (0.0, 0.0, rise), _OPEN)


@kernel
def _place(guide: Guide, seen: Floats) -> Aim:
    middle = _middle(guide, seen)
    astray = into_box(guide.corridor, middle)
    if math.hypot(astray[0], astray[1]) > _NEARLY:
        return _move(guide, seen, (0.0, 0.0, min(_SET_DOWN_Z - middle[2], 0.0)), _CLOSE)
    early = ramp(norm(astray), 0.015, 0.055)
    shift = add(scale(_to_entry(guide, seen), early), scale(into_box(guide.end, middle), 1 - early))
    return _move(guide, seen, shift, _CLOSE)


@kernel
def _release(guide: Guide, seen: Floats) -> Aim:
    x, y, _ = into_box(guide.end, _middle(guide, seen))
    if _ARRIVED < math.hypot(x, y) < _NEARLY:
        return _place(guide, seen)
    return frame_at(seen, at.HAND), _STEADY, _OPEN


@kernel
def _to_entry(guide: Guide, seen: Floats) -> Vector:
    """The shift that carries the object: up, then round the obstacle, then to the entry."""
    x, y, _ = into_box(guide.entry, _middle(guide, seen))
    if seen[at.OBJECT + 1] < guide.back[1]:
        x = guide.back[0] - seen[at.OBJECT]
        y = min(y, 0.2 * ramp(x, 0.15, 0.0) ** 2)
    z = _climb(guide, seen)
    risen = ramp(z, 0.17, 0.02) ** 2
    return risen * x, risen * y, z


@kernel
def _climb(guide: Guide, seen: Floats) -> float:
    """How far the object is below the height to carry it at."""
    height = guide.entry[0][2]
    if seen[at.OBJECT + 1] < guide.back[1]:
        height = max(height, guide.back[2])
    return min(height - _middle(guide, seen)[2], guide.ceiling - float(seen[at.OBJECT + 2]))


@kernel
def _move(guide: Guide, seen: Floats, shift: Vector, grip: float) -> Aim:
    """Shift the hand, and meanwhile turn it as the goal needs it."""
    position, orientation = frame_at(seen, at.HAND)
    if guide.oriented:
        return (add(position, shift), guide.orientation), _STEADY, grip
    return (add(position, shift), pointed(orientation, _HANGING)), _LOOSE, grip


@kernel
def _middle(guide: Guide, seen: Floats) -> Vector:
    """The middle of the object's bulk, which its origin need not be."""
    position, orientation = frame_at(seen, at.OBJECT)
    return add(position, rotate(orientation, scale(add(guide.region[0], guide.region[1]), 0.5)))
