"""MuJoCo's C functions, for kernels to call. Pointers are passed as integers."""

import ctypes
from pathlib import Path
from typing import Any

import llvmlite.binding
import mujoco
import numpy as np
from mujoco.introspect.structs import STRUCTS
from numba import types

from maxfollow_ros.arrays import Ints

_LIBRARY = str(next(Path(mujoco.__file__).parent.glob("libmujoco.*")))

# Calling by symbol, unlike calling a ctypes pointer, leaves the kernels cacheable.
llvmlite.binding.load_library_permanently(_LIBRARY)


def _function(name: str, *more: Any, returns: Any = types.void) -> Any:
    return types.ExternalFunction(name, returns(types.intp, types.intp, *more))


mj_kinematics = _function("mj_kinematics")
mj_comPos = _function("mj_comPos")
mj_makeM = _function("mj_makeM")
mj_factorM = _function("mj_factorM")
mj_collision = _function("mj_collision")
mj_makeConstraint = _function("mj_makeConstraint")
mj_fwdVelocity = _function("mj_fwdVelocity")
mj_referenceConstraint = _function("mj_referenceConstraint")
mj_fwdAcceleration = _function("mj_fwdAcceleration")
mj_fwdConstraint = _function("mj_fwdConstraint")
mj_Euler = _function("mj_Euler")
mj_mulM = _function("mj_mulM", types.intp, types.intp)
mj_geomDistance = _function(
    "mj_geomDistance", types.intc, types.intc, types.double, types.intp, returns=types.double
)


def stop_profiling() -> None:
    """Remove the clock that the bindings give MuJoCo's profiler: reading it costs 4 % of a step."""
    ctypes.c_void_p.in_dll(ctypes.CDLL(_LIBRARY), "mjcb_time").value = None


def pair_count(model: mujoco.MjModel) -> Ints:
    """A writable view of `model.npair`, which the bindings only let one read: (1,)."""
    # mjModel begins with its sizes, all of one type.
    index = [field.name for field in STRUCTS["mjModel"].fields].index("npair")
    sizes = np.ctypeslib.as_array((ctypes.c_int64 * (index + 1)).from_address(model._address))
    if sizes[index] != model.npair:
        raise RuntimeError(f"MuJoCo {mujoco.__version__} lays out mjModel in an unknown way")
    return sizes[index:]
