"""One control step of MuJoCo under CompoSuite's joint controller, with no Python inside it."""

import math
from typing import NamedTuple

import mujoco
import numpy as np

from maxfollow_ros.arm.kinematics import STEP_SIZE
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
from maxfollow_ros.sim.composuite.payload import Payload, set_payload

# A state is a reading (qpos with the object's quaternion as x, y, z, w, then qvel), the solver's
# warm start, and the grip target. A randomised task has more columns after these.
DOFS = 15
WARM_START = READ_SPEEDS + DOFS
GRIP_TARGET = WARM_START + DOFS
STATE_SIZE = GRIP_TARGET + 1
MASS, FRICTION = STATE_SIZE, STATE_SIZE + 1
# For each number of a state, its place in qpos.
QPOS_ORDER = (*range(READ_OBJECT + 3), 13, 14, 15, 12)

_GRIP_RATE = 5.0  # per second; the grip target lies in [-1, 1]
_FINGER_MIDDLE, _FINGER_SPAN = 0.0046665, 0.0161665  # m
_FINGER_STIFFNESS, _FINGER_FORCE = 1000.0, 20.0  # N/m, N
_CLOSED_GAP = 0.014  # m between the pads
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


def squeeze(width: float) -> float:
    """The newtons with which each closed finger presses on an object that wide."""
    return min(_FINGER_STIFFNESS * (width - _CLOSED_GAP) / 2, _FINGER_FORCE)


class Servo(NamedTuple):
    """The controller, and how a control step is cut up."""

    substeps: int
    timestep: float
    stiffness: float
    damping: float
    refresh_every: int  # substeps for which inertia, bias and air drag are taken as constant
    # Joint friction that is applied as a force, where the model has had it taken out.
    viscous_friction: Floats  # (15,)
    dry_friction: Floats  # (15,)
    dry_slope: Floats  # (15,): dry friction for each unit of speed, until it saturates


class Workspace(NamedTuple):
    """One thread's model and data, as the addresses and views that kernels take."""

    model: int
    data: int
    qpos: Floats
    qvel: Floats
    warm_start: Floats
    applied: Floats
    bias: Floats
    torque_limit: Floats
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
            applied=data.qfrc_applied,
            bias=data.qfrc_bias,
            torque_limit=model.actuator_ctrlrange[:JOINTS, 1].copy(),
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
    payload: Payload | None,
    servo: Servo,
    states: Floats,
    actions: Floats,
    grasping: Bools,
    unstable: Bools,
    share: tuple[int, int],
) -> None:
    """Advance states by one control step, in place. An unstable one is left as it was.

    With `share` = (i, n), only every n-th state from the i-th on. With a `payload`, each state
    has its own mass and friction.
    """
    for index in range(share[0], len(states), share[1]):
        state = states[index]
        _load(space, state)
        if payload is not None:
            set_payload(payload, state[MASS], state[FRICTION])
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
        goal[joint] = space.qpos[joint] + STEP_SIZE * _clip(action[joint], 1.0)
    grip_step = _GRIP_RATE * servo.timestep * np.sign(action[JOINTS])
    travel, near_count = math.inf, 0
    if not _speed(space) < _SPEED_LIMIT:
        return math.nan
    for substep in range(servo.substeps):
        engine.mj_kinematics(m, d)
        if travel >= _NEAR:
            travel, near_count = 0.0, find_near(space.broadphase, _NEAR)
        activate_close(space.broadphase, near_count, travel)
        engine.mj_comPos(m, d)
        engine.mj_collision(m, d)
        engine.mj_makeConstraint(m, d)
        if substep % servo.refresh_every == 0:
            engine.mj_makeM(m, d)
            engine.mj_factorM(m, d)
            engine.mj_fwdVelocity(m, d)
        else:
            engine.mj_referenceConstraint(m, d)
        grip_target = _clip(grip_target + grip_step, 1.0)
        _apply_forces(space, servo, goal, grip_target)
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
def _apply_forces(space: Workspace, servo: Servo, goal: Floats, grip_target: float) -> None:
    """The joint controller, the fingers' position servos, and any friction left to the servo."""
    force, acceleration, torque = space.applied, space.scratch[1], space.scratch[2]
    for dof in range(DOFS):
        speed = space.qvel[dof]
        dry = _clip(servo.dry_slope[dof] * speed, servo.dry_friction[dof])
        force[dof] = -dry - servo.viscous_friction[dof] * speed
    for joint in range(JOINTS):
        error = goal[joint] - space.qpos[joint]
        acceleration[joint] = servo.stiffness * error - servo.damping * space.qvel[joint]
    engine.mj_mulM(space.model, space.data, torque.ctypes.data, acceleration.ctypes.data)
    for joint in range(JOINTS):
        force[joint] += _clip(torque[joint] + space.bias[joint], space.torque_limit[joint])
    right = _FINGER_MIDDLE + _FINGER_SPAN * grip_target
    for finger, target in ((JOINTS, -right), (JOINTS + 1, right)):
        force[finger] += _clip(_FINGER_STIFFNESS * (target - space.qpos[finger]), _FINGER_FORCE)


@kernel
def _clip(value: float, limit: float) -> float:
    return min(max(value, -limit), limit)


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
