"""The markers that rviz draws beside the arm. Places are in the cell's frame, in metres."""

import textwrap
from collections.abc import Sequence

from geometry_msgs.msg import Point, Vector3
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker

from maxfollow_ros.arm.frames import as_frame, compose
from maxfollow_ros.ensemble.legend import Bar, colour_of
from maxfollow_ros.ros import messages
from maxfollow_ros.sim.composuite.urdf import Solid

# The bars stand beside the arm and grow along y, which the default view has to the right.
_BOARD_X, _BOARD_Y, _BOARD_TOP = -0.5, 0.35, 1.65
_BAR_LENGTH, _BAR_THICKNESS, _ROW = 0.55, 0.018, 0.095
_TEXT_HEIGHT, _LINE_LENGTH = 0.04, 44
_WHITE, _GREY = (1, 1, 1, 1), (0.8, 0.8, 0.8, 1)
_RED, _GREEN = (1, 0.5, 0.45, 1), (0.2, 0.8, 0.3, 0.7)


def scenery(solids: Sequence[Solid], goal: Sequence[float]) -> list[Marker]:
    """What stands still."""
    fixed = [_solid("cell", solid, solid.pose.tolist()) for solid in solids if not solid.in_object]
    return [*fixed, _marker("goal", Marker.SPHERE, goal, (0.04,) * 3, _GREEN)]


def moved_object(solids: Sequence[Solid], pose: Sequence[float]) -> list[Marker]:
    """The object's shapes at its pose."""
    own = [solid for solid in solids if solid.in_object]
    placed = (compose(as_frame(pose), as_frame(solid.pose.tolist())) for solid in own)
    return [
        _solid("object", solid, at + turn) for solid, (at, turn) in zip(own, placed, strict=True)
    ]


def value_bars(bars: Sequence[Bar]) -> list[Marker]:
    """A bar under a label for each value. The leader's is thick, with a white label."""
    found = []
    for row, bar in enumerate(bars):
        z, length = _BOARD_TOP - _ROW * row, _BAR_LENGTH * bar.length
        size = (_BAR_THICKNESS / 2, length, _BAR_THICKNESS * (1.5 if bar.leads else 0.7))
        middle, colour = (_BOARD_X, _BOARD_Y + length / 2, z), (*colour_of(bar.constituent), 1)
        found.append(_marker("values", Marker.CUBE, middle, size, colour))
        found.append(
            _text("values", bar.label, z + 0.9 * _TEXT_HEIGHT, _WHITE if bar.leads else _GREY)
        )
    return found


def headline(text: str, is_fault: bool) -> Marker:
    """The controller's state, above the bars."""
    lines = textwrap.wrap(text, _LINE_LENGTH, max_lines=5)
    z = _BOARD_TOP + _TEXT_HEIGHT * (2.2 + len(lines) / 2)
    return _text("state", "\n".join(lines), z, _RED if is_fault else _WHITE)


def new_trail() -> Marker:
    """A line with no points yet."""
    return _marker("trail", Marker.LINE_STRIP, (0, 0, 0), (0.008, 0, 0), _WHITE)


def extend_trail(trail: Marker, hand: Sequence[float], leader: int) -> None:
    """Add a point, in the colour of the constituent that led there."""
    trail.points.append(Point(**dict(zip("xyz", hand, strict=True))))
    trail.colors.append(_colour((*colour_of(leader), 1)))


def _solid(group: str, solid: Solid, pose: Sequence[float]) -> Marker:
    kind = Marker.CUBE if solid.is_box else Marker.CYLINDER
    return _marker(group, kind, pose, solid.size.tolist(), solid.colour.tolist())


def _text(group: str, text: str, z: float, colour: Sequence[float]) -> Marker:
    middle, size = (_BOARD_X, _BOARD_Y + _BAR_LENGTH / 2, z), (_TEXT_HEIGHT / 3, 0, _TEXT_HEIGHT)
    marker = _marker(group, Marker.TEXT_VIEW_FACING, middle, size, colour)  # x is a space's width
    marker.text = text.encode("ascii", "backslashreplace").decode()  # rviz draws single bytes
    return marker


def _marker(
    group: str, kind: int, pose: Sequence[float], size: Sequence[float], colour: Sequence[float]
) -> Marker:
    """`pose` is a position, with a quaternion if the marker is turned."""
    scale = Vector3(**dict(zip("xyz", map(float, size), strict=True)))
    placed = messages.to_pose((*pose, 0, 0, 0, 1)[:7])
    return Marker(ns=group, type=kind, pose=placed, scale=scale, color=_colour(colour))


def _colour(parts: Sequence[float]) -> ColorRGBA:
    return ColorRGBA(**dict(zip("rgba", map(float, parts), strict=True)))
