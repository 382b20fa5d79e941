"""The two grades of physics: the benchmark's own, and a cheaper one for training."""

import math
from typing import Literal

import mujoco
import numpy as np

from maxfollow_ros.arm.profile import JOINTS
from maxfollow_ros.sim.composuite.broadphase import compile_with_pairs
from maxfollow_ros.sim.composuite.stepping import Servo
from maxfollow_ros.sim.composuite.tasks import CONTROL_PERIOD

Physics = Literal["reference", "fast"]

_STIFFNESS = 50.0  # 1/s^2
_CRITICAL_DAMPING = 2 * math.sqrt(_STIFFNESS)
_REFERENCE_SUBSTEPS, _FAST_SUBSTEPS = 25, 4
_Disable = mujoco.mjtDisableBit


def reference_physics(scene: mujoco.MjSpec) -> tuple[mujoco.MjModel, Servo]:
    """CompoSuite's settings."""
    model = _compile(scene, _REFERENCE_SUBSTEPS)
    model.opt.disableflags |= _Disable.mjDSBL_MULTICCD  # off in the benchmark's MuJoCo 2.3
    no_friction = np.zeros(JOINTS)
    return model, Servo(
        _REFERENCE_SUBSTEPS,
        model.opt.timestep,
        _STIFFNESS,
        _CRITICAL_DAMPING,
        no_friction,
        no_friction,
    )


def fast_physics(scene: mujoco.MjSpec) -> tuple[mujoco.MjModel, Servo]:
    """Longer steps and fewer constraints, corrected so that episodes turn out the same.

    MuJoCo's several contacts for each convex pair stay on: on a single one, a cylinder rocks.
    """
    _merge_pads_into_fingertips(scene)
    model = _compile(scene, _FAST_SUBSTEPS)
    timestep = model.opt.timestep

    # Implicit damping is extra inertia. As armature, the contact solver knows of it too.
    fingers = slice(JOINTS, JOINTS + 2)
    model.dof_armature[fingers] += timestep * model.dof_damping[fingers]
    model.opt.disableflags |= _Disable.mjDSBL_EULERDAMP

    # The arm's dry friction is small beside its torques, so it needs no constraints.
    dry_friction = model.dof_frictionloss[:JOINTS].copy()
    model.dof_frictionloss[:JOINTS] = 0

    # A longer step acts on an older, larger error. This much more damping keeps the arm's speed.
    lag = (timestep - CONTROL_PERIOD / _REFERENCE_SUBSTEPS) / 2
    damping = _CRITICAL_DAMPING + _STIFFNESS * lag
    friction_slope = model.dof_armature[:JOINTS] / timestep
    return model, Servo(_FAST_SUBSTEPS, timestep, _STIFFNESS, damping, dry_friction, friction_slope)


GRADES = {"reference": reference_physics, "fast": fast_physics}


def _compile(scene: mujoco.MjSpec, substeps: int) -> mujoco.MjModel:
    model = compile_with_pairs(scene)
    model.opt.timestep = CONTROL_PERIOD / substeps
    model.opt.disableflags |= _Disable.mjDSBL_ISLAND  # two islands at most: not worth finding
    model.vis.global_.bvactive = False  # else each step clears a flag for every mesh triangle
    return model


def _merge_pads_into_fingertips(scene: mujoco.MjSpec) -> None:
    """A pad stands 0.2 mm proud of its fingertip, and doubles every contact of a grasp."""
    for side in "lr":
        pad, tip = (scene.geom(f"gripper/{side}_finger{part}_g0") for part in ("pad", "tip"))
        tip.pos[1] = pad.pos[1]
        pad.conaffinity = 0
