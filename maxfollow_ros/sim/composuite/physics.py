"""The two grades of physics: the benchmark's own, and a cheaper one for training."""

import math
import os
from typing import Literal

import mujoco
import numpy as np

from maxfollow_ros.arm.observation import READ_OBJECT
from maxfollow_ros.sim.composuite.stepping import Servo

Physics = Literal["reference", "fast"]

CONTROL_PERIOD = 0.05  # s
_SUBSTEPS = {"reference": 25, "fast": 4}
_STIFFNESS = 50.0  # 1/s^2
X = {}


def configure(model: mujoco.MjModel, physics: Physics) -> Servo:
    """Set a model's options, and return the controller that goes with them."""
    substeps = X.get("n", _SUBSTEPS[physics])
    timestep = model.opt.timestep = CONTROL_PERIOD / substeps
    # The benchmark's MuJoCo 2.3 had neither.
    model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_ISLAND | mujoco.mjtDisableBit.mjDSBL_MULTICCD
    if X.get("multi"): model.opt.disableflags &= ~int(mujoco.mjtDisableBit.mjDSBL_MULTICCD)
    model.vis.global_.bvactive = False  # else each step clears a flag for every mesh triangle

    dry_friction = np.zeros(READ_OBJECT)
    if physics == "fast":
        n = X.get("fric", 9)
        dry_friction[:n] = model.dof_frictionloss[:n]
        model.dof_frictionloss[:n] = 0
        if X.get("imp"):
            soft = np.maximum(2 * timestep / model.pair_solref[:, :1], 1) ** (2 * X["imp"])
            d = model.pair_solimp[:, :2]
            d[:] = 1 - (1 - d) / soft
        if X.get("arm", 1):
            model.dof_armature[7:9] += timestep * model.dof_damping[7:9]
            model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_EULERDAMP
        if X.get("pad"):
            pads = [model.geom(f"gripper/{s}_fingerpad_g0").id for s in "lr"]
            tips = [model.geom(f"gripper/{s}_fingertip_g0").id for s in "lr"]
            isin = lambda g: np.isin(model.pair_geom1, g) | np.isin(model.pair_geom2, g)
            model.pair_solimp[isin(tips), :2] = 1 - (1 - model.pair_solimp[isin(tips), :2]) / X["pad"]
            model.geom_pos[tips, 1] = model.geom_pos[pads, 1]
            keep = ~isin(pads)
            for c in ("geom1", "geom2", "dim", "friction", "solref", "solimp"):
                a = getattr(model, "pair_" + c); k = a[keep]; a[:len(k)] = k
                if c == "geom1": a[len(k):] = 0
                if c == "geom2": a[len(k):] = 1
        model.opt.impratio = X.get("ir", 20)
        model.opt.iterations = X.get("it", 100)
        model.opt.ls_iterations = X.get("ls", 50)
        model.opt.tolerance = X.get("tol", 1e-8)
    # A longer step sees an older error, and would move the arm faster; this damping cancels that.
    lag = (timestep - CONTROL_PERIOD / _SUBSTEPS["reference"]) / 2
    return Servo(
        substeps=substeps,
        timestep=timestep,
        stiffness=_STIFFNESS,
        damping=2 * math.sqrt(_STIFFNESS) + _STIFFNESS * lag,
        dry_friction=dry_friction,
        friction_slope=model.dof_armature[:READ_OBJECT] / timestep,
    )
