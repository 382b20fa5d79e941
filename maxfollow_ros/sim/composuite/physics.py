"""The two grades of physics: the benchmark's own, and a cheaper one for training."""

import math
from typing import Literal

import mujoco
import numpy as np

from maxfollow_ros.arm.kinematics import STIFFNESS
from maxfollow_ros.arm.profile import JOINTS
from maxfollow_ros.sim.composuite.broadphase import compile_with_pairs
from maxfollow_ros.sim.composuite.stepping import Servo
from maxfollow_ros.sim.composuite.tasks import CONTROL_PERIOD

Physics = Literal["reference", "fast"]

_CRITICAL_DAMPING = 2 * math.sqrt(STIFFNESS)
_REFERENCE_SUBSTEPS, _FAST_SUBSTEPS = 25, 4
_Disable = mujoco.mjtDisableBit


def reference_physics(scene: mujoco.MjSpec) -> tuple[mujoco.MjModel, Servo]:
    """CompoSuite's settings."""
    model = _compile(scene, _REFERENCE_SUBSTEPS)
    nothing = np.zeros(model.nv)
    return model, Servo(
        substeps=_REFERENCE_SUBSTEPS,
        timestep=model.opt.timestep,
        stiffness=STIFFNESS,
        damping=_CRITICAL_DAMPING,
        refresh_every=1,
        viscous_friction=nothing,
        dry_friction=nothing,
        dry_slope=nothing,
    )


def fast_physics(scene: mujoco.MjSpec) -> tuple[mujoco.MjModel, Servo]:
    """Longer steps and fewer constraints, corrected so that episodes turn out the same.

    A convex pair always has several contacts here: on a single one, a cylinder rocks.
    """
    _merge_pads_into_fingertips(scene)
    model = _compile(scene, _FAST_SUBSTEPS)
    model.opt.disableflags &= ~int(_Disable.mjDSBL_MULTICCD)
    timestep = model.opt.timestep

    # Implicit damping is explicit damping with more inertia, which the contact solver then sees.
    viscous_friction = model.dof_damping.copy()
    fingers = slice(JOINTS, JOINTS + 2)  # elsewhere that inertia is negligible
    model.dof_armature[fingers] += timestep * viscous_friction[fingers]
    model.dof_damping[:] = 0

    # The arm's dry friction is small beside its torques, so it needs no constraints.
    dry_friction = model.dof_frictionloss * (np.arange(model.nv) < JOINTS)
    model.dof_frictionloss -= dry_friction

    # A longer step acts on an older, larger error. This much more damping keeps the arm's speed.
    lag = (timestep - CONTROL_PERIOD / _REFERENCE_SUBSTEPS) / 2
    return model, Servo(
        substeps=_FAST_SUBSTEPS,
        timestep=timestep,
        stiffness=STIFFNESS,
        damping=_CRITICAL_DAMPING + STIFFNESS * lag,
        refresh_every=_FAST_SUBSTEPS,
        viscous_friction=viscous_friction,
        dry_friction=dry_friction,
        dry_slope=model.dof_armature / timestep,
    )


GRADES = {"reference": reference_physics, "fast": fast_physics}


def _compile(scene: mujoco.MjSpec, substeps: int) -> mujoco.MjModel:
    model = compile_with_pairs(scene)
    model.opt.timestep = CONTROL_PERIOD / substeps
    model.opt.disableflags |= _Disable.mjDSBL_ISLAND  # two islands at most: not worth finding
    model.opt.disableflags |= _Disable.mjDSBL_ACTUATION  # the servo applies its own forces
    model.vis.global_.bvactive = False  # else each step clears a flag for every mesh triangle
    return model


def _merge_pads_into_fingertips(scene: mujoco.MjSpec) -> None:
    """A pad stands 0.2 mm proud of its fingertip, and doubles every contact of a grasp."""
    for side in "lr":
        pad, tip = (scene.geom(f"gripper/{side}_finger{part}_g0") for part in ("pad", "tip"))
        tip.pos[1] = pad.pos[1]
        pad.conaffinity = 0
