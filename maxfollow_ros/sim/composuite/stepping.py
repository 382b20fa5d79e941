"""One control step of MuJoCo under CompoSuite's joint controller, with no Python inside it."""

import math
from typing import NamedTuple

import mujoco
import numpy as np

from maxfollow_ros.arm.observation import READ_OBJECT, READ_SPEEDS
from maxfollow_ros.arm.profile import JOINTS
from maxfollow_ros.arrays import Bools, Floats, Ints
from maxfollow_ros.compiled import kernel
from maxfollow_ros.errors import InputError
from maxfollow_ros.sim.composuite import engine
from maxfollow_ros.sim.composuite.broadphase import (
    Broadphase,
    activate_close,
    find_near,
    separation,
)

# A state is a reading (qpos with the object's quaternion as x, y, z, w, then qvel), the solver's
# warm start, and the grip target.
DOFS = 15
WARM_START = READ_SPEEDS + DOFS
GRIP_TARGET = WARM_START + DOFS
STATE_SIZE = GRIP_TARGET + 1
# For each number of a state, its place in qpos.
QPOS_ORDER = (*range(READ_OBJECT + 3), 13, 14, 15, 12)

_STEP_SIZE = 0.05  # rad from the measured angle to the target, for an action of 1
_GRIP_RATE = 5.0  # per second; the grip target lies in [-1, 1]
_FINGER_MIDDLE, _FINGER_SPAN = 0.0046665, 0.0161665  # m
_NEAR = 0.04  # m; about what geoms can close in on each other during one control step
_SPEED_LIMIT = 50.0  # m/s; ten times that of an object that falls to the floor
_LEFT, _RIGHT, _PAD = 1, 2, 4  # a grasp is a touch from both sides, with a pad


def make_state(qpos: Floats, qvel: Floats, grip_target: float) -> Floats:
    """A state from MuJoCo's own coordinates."""
    if (np.shape(qpos), np.shape(qvel)) != ((len(QPOS_ORDER),), (DOFS,)):
        raise InputError(f"qpos has {len(QPOS_ORDER)} numbers, and qvel has {DOFS}")
    state: Floats = np.r_[np.take(qpos, QPOS_ORDER), qvel, np.zeros(DOFS), grip_target]
    if not np.isfinite(state).all():
        raise InputError("the state holds NaN or infinity")
    return state


class Servo(NamedTuple):
    """The controller's gains, and how often it runs in a control step."""

    substeps: int
    timestep: float
    stiffness: float
    damping: float
    dry_friction: Floats  # (7,): friction that is applied as a force, not solved as a constraint
    friction_slope: Floats  # (7,): that force for each unit of speed, until it saturates


class Workspace(NamedTuple):
    """One thread's model and data, as the addresses and views that kernels take."""

    model: int
    data: int
    qpos: Floats
    qvel: Floats
    warm_start: Floats
    ctrl: Floats
    applied: Floats
    bias: Floats
    scratch: Floats  # (3, 15)
    lever: Floats  # (15,): the most that any geom moves for one unit of each degree of freedom
    finger_geoms: Ints  # (n, 2): a geom, and the bits that it sets by touching the object
    object_geoms: Ints
    broadphase: Broadphase

    @classmethod
    def attach(cls, model: mujoco.MjModel, data: mujoco.MjData, rim_grasp: bool) -> "Workspace":
        """Take over a model from `compile_with_pairs`. The caller keeps it and its data alive."""
        return cls(
            model=model._address,
            data=data._address,
            qpos=data.qpos,
            qvel=data.qvel,
            warm_start=data.qacc_warmstart,
            ctrl=data.ctrl,
            applied=data.qfrc_applied,
            bias=data.qfrc_bias,
            scratch=np.zeros((3, DOFS)),
            lever=_levers(model),
            finger_geoms=_finger_geoms(model, rim_grasp),
            object_geoms=np.flatnonzero(model.geom_bodyid == model.body("object").id),
            broadphase=Broadphase.attach(model, data),
        )


def _levers(model: mujoco.MjModel) -> Floats:
    reach = np.zeros(model.nbody)  # from each body's origin, with the chain stretched out
    np.maximum.at(
        reach, model.geom_bodyid, np.linalg.norm(model.geom_pos, axis=1) + model.geom_rbound
    )
    for body in range(model.nbody - 1, 0, -1):
        parent = model.body_parentid[body]
        reach[parent] = max(reach[parent], reach[body] + np.linalg.norm(model.body_pos[body]))
    levers = reach[model.dof_bodyid]
    levers[JOINTS : READ_OBJECT + 3] = 1  # the fingers slide, and so does the object
    return levers


def _finger_geoms(model: mujoco.MjModel, rim_grasp: bool) -> Ints:
    rows = []
    for side, bit in (("l", _LEFT), ("r", _RIGHT)):
        rows.append((model.geom(f"gripper/{side}_fingerpad_g0").id, bit | _PAD))
        if rim_grasp:
            others = ("fingertip_g0", "finger_g0", "finger_g1")
            rows += [(model.geom(f"gripper/{side}_{name}").id, bit) for name in others]
    return np.array(rows)


@kernel
def advance(
    space: Workspace,
    servo: Servo,
    states: Floats,
    actions: Floats,
    grasping: Bools,
    unstable: Bools,
    share: tuple[int, int],
) -> None:
    """Advance states by one control step, in place. An unstable one is left as it was.

    With `share` = (i, n), only every n-th state from the i-th on.
    """
    for index in range(share[0], len(states), share[1]):
        state = states[index]
        _load(space, state)
        grip_target = _simulate(space, servo, actions[index], state[GRIP_TARGET])
        unstable[index] = math.isnan(grip_target)
        if not unstable[index]:
            _save(space, state)
            state[GRIP_TARGET] = grip_target
            grasping[index] = _is_grasping(space)


@kernel
def _simulate(space: Workspace, servo: Servo, action: Floats, grip_target: float) -> float:
    """`mj_step` stage by stage, leaving out the stages that these scenes do not use.

    Returns the new grip target, or NaN if the simulation went unstable.
    """
    m, d, goal = space.model, space.data, space.scratch[0]
    for joint in range(JOINTS):
        goal[joint] = space.qpos[joint] + _STEP_SIZE * min(max(action[joint], -1.0), 1.0)
    grip_step = _GRIP_RATE * servo.timestep * np.sign(action[JOINTS])
    travel, near_count = math.inf, 0
    if not _speed(space) < _SPEED_LIMIT:
        return math.nan
    for _ in range(servo.substeps):
        engine.mj_kinematics(m, d)
        if travel >= _NEAR:
            travel, near_count = 0.0, find_near(space.broadphase, _NEAR)
        activate_close(space.broadphase, near_count, travel)
        engine.mj_comPos(m, d)
        engine.mj_makeM(m, d)
        engine.mj_factorM(m, d)
        engine.mj_collision(m, d)
        engine.mj_makeConstraint(m, d)
        engine.mj_transmission(m, d)
        engine.mj_fwdVelocity(m, d)
        grip_target = min(max(grip_target + grip_step, -1.0), 1.0)
        _control(space, servo, goal, grip_target)
        engine.mj_fwdActuation(m, d)
        engine.mj_fwdAcceleration(m, d)
        engine.mj_fwdConstraint(m, d)
        engine.mj_Euler(m, d)
        speed = _speed(space)
        if not speed < _SPEED_LIMIT:
            return math.nan
        travel += speed * servo.timestep
    return grip_target


@kernel
def _speed(space: Workspace) -> float:
    """A bound on how fast any two geoms close in on each other."""
    speed = 0.0
    for dof in range(DOFS):
        speed += space.lever[dof] * abs(space.qvel[dof])
    return speed


@kernel
def _control(space: Workspace, servo: Servo, goal: Floats, grip_target: float) -> None:
    """Torque = M (stiffness * error - damping * speed) + bias. MuJoCo clips it to the limits."""
    acceleration, torque = space.scratch[1], space.scratch[2]
    for joint in range(JOINTS):
        error = goal[joint] - space.qpos[joint]
        acceleration[joint] = servo.stiffness * error - servo.damping * space.qvel[joint]
    engine.mj_mulM(space.model, space.data, torque.ctypes.data, acceleration.ctypes.data)
    for joint in range(JOINTS):
        space.ctrl[joint] = torque[joint] + space.bias[joint]
    space.ctrl[JOINTS] = _FINGER_MIDDLE + _FINGER_SPAN * grip_target
    space.ctrl[JOINTS + 1] = -space.ctrl[JOINTS]
    for dof, limit in enumerate(servo.dry_friction):
        space.applied[dof] = -min(max(servo.friction_slope[dof] * space.qvel[dof], -limit), limit)


@kernel
def _is_grasping(space: Workspace) -> bool:
    engine.mj_kinematics(space.model, space.data)
    touched = 0
    for row in range(len(space.finger_geoms)):
        finger, bits = space.finger_geoms[row, 0], space.finger_geoms[row, 1]
        for part in space.object_geoms:
            if (
                touched & bits != bits
                and separation(space.broadphase, finger, part) <= 0
                and engine.mj_geomDistance(space.model, space.data, finger, part, 1e-6, 0) < 0
            ):
                touched |= bits
    return touched == _LEFT | _RIGHT | _PAD


@kernel
def _load(space: Workspace, state: Floats) -> None:
    for index, place in enumerate(QPOS_ORDER):
        space.qpos[place] = state[index]
    for dof in range(DOFS):
        space.qvel[dof], space.warm_start[dof] = state[READ_SPEEDS + dof], state[WARM_START + dof]


@kernel
def _save(space: Workspace, state: Floats) -> None:
    for index, place in enumerate(QPOS_ORDER):
        state[index] = space.qpos[place]
    for dof in range(DOFS):
        state[READ_SPEEDS + dof], state[WARM_START + dof] = space.qvel[dof], space.warm_start[dof]
