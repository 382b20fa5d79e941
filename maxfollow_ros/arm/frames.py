"""Coordinate frames, from a profile and from tf2, and poses carried between them."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from maxfollow_ros.arm.geometry import add, inverse, multiply, rotate, scale
from maxfollow_ros.arm.kinematics import Frame

IDENTITY: Frame = ((0.0, 0.0, 0.0), (0.0, 0.0, 0.0, 1.0))


class BadReadingError(ValueError):
    """Input that the arm must not act on. The message says why."""


def as_frame(pose: Sequence[float]) -> Frame:
    """Seven numbers as a position and a unit quaternion."""
    if not all(map(math.isfinite, pose)):
        raise BadReadingError("holds NaN or infinity")
    if not math.isclose(length := math.hypot(*pose[3:]), 1, abs_tol=0.1):
        raise BadReadingError("has an orientation that is not a unit quaternion")
    x, y, z, i, j, k, w = map(float, pose)
    return (x, y, z), (i / length, j / length, k / length, w / length)


def compose(outer: Frame, inner: Frame) -> Frame:
    """A pose that is given in the frame `outer`, in the frame that `outer` is given in."""
    return add(outer[0], rotate(outer[1], inner[0])), multiply(outer[1], inner[1])


def invert(frame: Frame) -> Frame:
    """The parent's pose in its child."""
    back = inverse(frame[1])
    return scale(rotate(back, frame[0]), -1.0), back


def _agree(one: Frame, other: Frame) -> bool:
    offset, turn = compose(invert(one), other)
    return math.hypot(*offset) < 1e-3 and math.hypot(*turn[:3]) < 1e-3  # 1 mm, and 2 mrad


class _Link(NamedTuple):
    parent: str
    pose: Sequence[float]
    expires: float


class Frames:
    """The newest transform of each frame. `cell` names the frame that the policies work in."""

    def __init__(self, cell: str) -> None:
        self._cell = cell
        self._links: dict[str, _Link] = {}
        self._pinned: set[str] = set()

    def pin(self, child: str, parent: str, pose: Sequence[float]) -> None:
        """Say where a frame is, for good."""
        self.place(child, parent, pose)
        self._pinned.add(child.lstrip("/"))

    def place(
        self, child: str, parent: str, pose: Sequence[float], expires: float = math.inf
    ) -> None:
        """Say where a frame is, until a time on the steady clock."""
        if child.lstrip("/") not in self._pinned:
            self._links[child.lstrip("/")] = _Link(parent.lstrip("/"), pose, expires)

    def to_cell(self, frame: str, pose: Sequence[float], now: float) -> Frame:
        """A pose in any frame that is connected to the cell's, in the cell's."""
        seen = self._ancestors(frame.lstrip("/"), as_frame(pose), now)
        cell = self._ancestors(self._cell, IDENTITY, now)
        for name, there in seen.items():
            if name in cell:
                return compose(invert(cell[name]), there)
        raise BadReadingError(
            f"is in frame '{frame}', which no current transform joins to {' or '.join(cell)}"
        )

    def _ancestors(self, frame: str, pose: Frame, now: float) -> dict[str, Frame]:
        """A pose in its own frame, and in each one above that."""
        found = {frame: pose}
        while (link := self._links.get(frame)) and link.expires > now:
            try:
                frame, pose = link.parent, compose(as_frame(link.pose), pose)
            except BadReadingError:  # a broken transform joins nothing
                break
            if frame in found:  # a loop: the profile hangs a frame from one that tf2 hangs from it
                if self._pinned & found.keys() - {self._cell} and not _agree(found[frame], pose):
                    raise BadReadingError(
                        f"is ambiguous: tf2 and the profile disagree on '{frame}'"
                    )
                break
            found[frame] = pose
        return found
