"""Built-in constituents. Each does one part of moving an object, and none can finish a task."""

import math
from typing import NamedTuple

import numpy as np

from maxfollow_ros.arm import observation as at
from maxfollow_ros.arm.geometry import *
from maxfollow_ros.arm.kinematics import Frame, frame_at
from maxfollow_ros.arm.profile import JOINTS, Handling, load_arm
from maxfollow_ros.arm.steering import Steering
from maxfollow_ros.arrays import Floats
from maxfollow_ros.compiled import kernel
from maxfollow_ros.errors import InputError
from maxfollow_ros.task_spec import TaskSpec

SKILLS = ("reach", "lift", "carry", "place", "release")
_OPEN, _CLOSE = -1.0, 1.0
_EASY = (0.976, 0.0, 0.216, 0.0)

class Guide(NamedTuple):
    grasps: Floats
    width: float
    region: Floats
    out: Vector
    back: Vector
    entry: Vector
    end: Vector
    pointing: Vector
    ceiling: float
    P: Floats

P = np.array([0.08, 1.5, 0.1, 0.012, 0.08, 0.08, 0.08, 0.008, 0.004, 0.3,0,0,0,0])

def guide(h: Handling) -> Guide:
    g, d = h.grasping, h.delivery
    grasps = []
    for turn in np.arange(g.symmetry) * math.pi / g.symmetry:
        spin = (0.0, 0.0, math.sin(turn), math.cos(turn))
        for pose in g.poses:
            p, q = frame_at(pose.as_array(), 0)
            grasps.append(rotate(spin, p) + multiply(spin, q))
    far = (-math.inf,) * 3
    return Guide(np.array(grasps), g.width, np.array(g.region), h.detour.out or far, h.detour.back or far, d.entry, d.end, d.pointing or (0.0, 0.0, 0.0), d.ceiling or math.inf, P)


class Skill:
    """A built-in skill on one task's arm."""

    def __init__(self, name: str, task: TaskSpec) -> None:
        if not task.cell or not task.cell.handling:
            raise InputError(f"the skill '{name}' needs an arm, and {task.name} has none")
        self.name = name
        self._index = SKILLS.index(name)
        self._guide = guide(task.cell.handling)
        self._steer = Steering(load_arm(task.cell.arm))

    def __call__(self, observations: Floats) -> Floats:
        """The skill's action for each observation."""
        targets, actions = np.empty((len(observations), 7)), np.empty((len(observations), JOINTS + 1))
        _aim(self._index, self._guide, observations, targets, actions)
        actions[:, :JOINTS] = self._steer(observations, targets)
        return actions


@kernel
def _aim(skill, guide, observations, targets, actions):
    for row in range(len(observations)):
        seen = observations[row]
        hand, item = frame_at(seen, at.HAND), frame_at(seen, at.OBJECT)
        gap = 0.037 + seen[at.FINGERS] - seen[at.FINGERS + 1]
        if skill == 0:
            pose, grip = _approach(guide, hand, _grasp(guide, hand, item)), _OPEN
        elif skill == 1:
            pose, grip = _lift(guide, hand, item, gap)
        elif skill == 2:
            pose, grip = _carry(guide, hand, item), _CLOSE
        elif skill == 3:
            pose, grip = _place(guide, hand, item), _CLOSE
        else:
            pose, grip = hand, _OPEN
        store(targets[row], 0, pose[0] + pose[1])
        actions[row, JOINTS] = grip

@kernel
def _ramp(x):
    return min(max(x, 0.0), 1.0)

@kernel
def _grasp(guide, hand, item):
    back = inverse(item[1])
    now, easy = multiply(back, hand[1]), multiply(back, _EASY)
    where = rotate(back, subtract(hand[0], item[0]))
    best, most = 0, -math.inf
    for index in range(len(guide.grasps)):
        p, q = frame_at(guide.grasps[index], 0)
        merit = abs(dot(q[:3], easy[:3]) + q[3] * easy[3]) + guide.P[9] * abs(dot(q[:3], now[:3]) + q[3] * now[3]) - 0.1 * norm(subtract(p, where))
        if merit > most:
            best, most = index, merit
    p, q = frame_at(guide.grasps[best], 0)
    return add(item[0], rotate(item[1], p)), multiply(item[1], q)

@kernel
def _angle(a, b):
    return 2 * norm(multiply(a, inverse(b))[:3])

@kernel
def _approach(guide, hand, grasp):
    P = guide.P
    axis = rotate(grasp[1], (0.0, 0.0, 1.0))
    away = subtract(grasp[0], hand[0])
    miss = norm(cross(away, axis)) + P[2] * max(_angle(hand[1], grasp[1]) - 0.1, 0.0)
    target = subtract(grasp[0], scale(axis, min(P[1] * max(miss - P[8], 0.0), P[0])))
    x, y, z = hand[0]
    if x < guide.out[0] - 0.02 and grasp[0][0] > guide.out[0]:
        share = _ramp(1 - (guide.out[2] - z - 0.01) / 0.05)
        target = (x + share * (guide.out[0] + 0.03 - x), guide.out[1], guide.out[2])
    elif guide.out[0] > -1:
        target = (max(target[0], guide.out[0]), target[1], target[2])
    return target, grasp[1]

@kernel
def _within(guide, hand, item):
    where = rotate(inverse(item[1]), subtract(hand[0], item[0]))
    for axis in range(3):
        if not guide.region[0, axis] < where[axis] < guide.region[1, axis]:
            return False
    return True

@kernel
def _height(guide, item):
    height = guide.entry[2]
    if item[0][1] < guide.back[1]:
        height = max(height, guide.back[2])
    return min(height, guide.ceiling)

@kernel
def _lift(guide, hand, item, gap):
    P = guide.P
    x, y, z = hand[0]
    within = _within(guide, hand, item)
    if within and abs(gap - guide.width) < P[7]:
        return ((x, y, z + _height(guide, item) - item[0][2]), hand[1]), _CLOSE
    if within and guide.width < gap < 0.055:
        return hand, _CLOSE
    grasp = _grasp(guide, hand, item)
    distance = norm(subtract(grasp[0], hand[0]))
    if distance > P[4]:
        return ((x, y, guide.entry[2] + 0.1), hand[1]), _OPEN
    return _approach(guide, hand, grasp), _CLOSE if distance < P[3] and gap > guide.width else _OPEN

@kernel
def _pointed(guide, hand):
    if norm(guide.pointing) == 0:
        return hand[1]
    axis, want = rotate(hand[1], (0.0, 0.0, 1.0)), scale(guide.pointing, 1 / norm(guide.pointing))
    half = add(axis, want)
    half = scale(half, 1 / max(norm(half), 1e-9))
    return multiply(cross(axis, half) + (dot(axis, half),), hand[1])

@kernel
def _carry(guide, hand, item):
    x, y, z = item[0]
    height = _height(guide, item)
    tx, ty = guide.entry[0], guide.entry[1]
    if y < guide.back[1]:
        tx = guide.back[0]
        ty = min(ty, y + 0.2 * _ramp(1 - (tx - x) / 0.15) ** 2) 
    share = _ramp(1 - (height - z - 0.02) / 0.15) ** 2
    return add(hand[0], (share * (tx - x), share * (ty - y), height - z)), _pointed(guide, hand)

@kernel
def _place(guide, hand, item):
    x, y, z = item[0]
    if math.hypot(x - guide.entry[0], y - guide.entry[1]) > guide.P[5] + math.hypot(guide.end[0] - guide.entry[0], guide.end[1] - guide.entry[1]):
        return add(hand[0], (0.0, 0.0, min(0.875 - z, 0.0))), hand[1]
    return add(hand[0], subtract(guide.end, item[0])), _pointed(guide, hand)
