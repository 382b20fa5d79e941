"""Changing the object's mass and friction in a compiled model, from one state to the next."""

from typing import NamedTuple

import mujoco
import numpy as np

from maxfollow_ros.arrays import Floats, Ints
from maxfollow_ros.compiled import kernel
from maxfollow_ros.sim.composuite.broadphase import PairTable


class Payload(NamedTuple):
    """Views of all that one thread's model derives from the object's mass and friction."""

    proportional: tuple[Floats, ...]  # to the mass
    inverse: tuple[Floats, ...]  # these set how soft contacts are
    proportional_at_1_kg: tuple[Floats, ...]
    inverse_at_1_kg: tuple[Floats, ...]
    friction: Floats  # (P, 5)
    pairs: Ints  # those that the object is in

    @classmethod
    def attach(cls, model: mujoco.MjModel, table: PairTable) -> "Payload":
        """Take over a model, with the table of all its pairs."""
        body = model.body("object")
        dofs = slice(body.dofadr[0], None)
        proportional = body.mass, body.subtreemass, body.inertia, model.dof_M0[dofs]
        inverse = body.invweight0, model.dof_invweight0[dofs]
        touches = model.geom_bodyid[[table.first, table.second]] == body.id
        return cls(
            proportional=proportional,
            inverse=inverse,
            proportional_at_1_kg=tuple(view / body.mass for view in proportional),
            inverse_at_1_kg=tuple(view * body.mass for view in inverse),
            friction=table.friction,
            pairs=np.flatnonzero(touches.any(axis=0)),
        )


@kernel
def set_payload(payload: Payload, mass: float, friction: float) -> None:
    """Give the object a mass, and a coefficient of sliding friction on everything."""
    _scale(payload.proportional, payload.proportional_at_1_kg, mass)
    _scale(payload.inverse, payload.inverse_at_1_kg, 1 / mass)
    for pair in payload.pairs:
        payload.friction[pair, 0] = payload.friction[pair, 1] = friction


@kernel
def _scale(views: tuple[Floats, ...], units: tuple[Floats, ...], factor: float) -> None:
    for which in range(len(views)):
        for index in range(len(views[which])):
            views[which][index] = factor * units[which][index]
