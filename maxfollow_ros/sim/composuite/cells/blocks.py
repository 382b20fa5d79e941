"""Boxes along the axes, which stand in for solids while grasps and routes are planned."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from maxfollow_ros.arm.cell import Box
from maxfollow_ros.arm.cell_file import Solid
from maxfollow_ros.arm.profile import Vector
from maxfollow_ros.arrays import Floats


def vector(numbers: ArrayLike) -> Vector:
    """Three numbers to the micrometre, so that a bundle reads well and compares equal anywhere."""
    x, y, z = np.asarray(numbers).round(6).tolist()
    return x, y, z


class Block(NamedTuple):
    """A lowest and a highest corner."""

    low: Floats
    high: Floats

    @classmethod
    def around(cls, middle: ArrayLike, half: ArrayLike) -> "Block":
        """From its middle and half its size."""
        return cls(np.subtract(middle, half), np.add(middle, half))

    @classmethod
    def of(cls, solid: Solid, origin: ArrayLike = (0, 0, 0)) -> "Block":
        """The bounds of a solid whose place is measured from `origin`."""
        half = np.divide(solid.size, 2)
        return cls.around(np.add(origin, solid.at) + half * (0, 0, 1), half)

    @classmethod
    def enclosing(cls, blocks: Sequence["Block"]) -> "Block":
        """The smallest that holds them all."""
        return cls(np.min(blocks, axis=(0, 1)), np.max(blocks, axis=(0, 1)))

    @property
    def middle(self) -> Floats:
        """Its centre: (3,)."""
        return (self.low + self.high) / 2

    @property
    def half(self) -> Floats:
        """Half its size: (3,)."""
        return (self.high - self.low) / 2

    @property
    def box(self) -> Box:
        """As the hints hold it."""
        return vector(self.low), vector(self.high)

    def overlaps(self, other: "Block") -> bool:
        """Whether they share some volume."""
        return bool((self.low < other.high).all() and (other.low < self.high).all())

    def distance_in_plan(self, points: Floats) -> float:
        """How near the nearest of some points (N, 3) comes, as seen from above."""
        outside = points - points.clip(self.low, self.high)
        return float(np.hypot(outside[:, 0], outside[:, 1]).min())
