"""A real gripper as the policies know theirs: two sliding fingers, which open or close."""

from collections.abc import Callable

from maxfollow_ros.arm.driver import Fingers
from maxfollow_ros.arm.frames import BadReadingError
from maxfollow_ros.arm.readings import Track

GAP_AT_ZERO = 0.037  # m between the trained pads when both fingers read 0
OPEN_GAP = 0.06  # m between them when they are held open
_TRAVEL = (-0.0115, 0.020833)  # m, of the left finger; the right mirrors it
_PATIENCE = 5.0  # s for a goal to be answered


def left_finger(fingers: Fingers, joint: Track) -> tuple[float, float]:
    """The position and speed that the trained left finger has at the real gripper's gap."""
    position = (fingers.gap(joint.position) - GAP_AT_ZERO) / 2
    if not _TRAVEL[0] <= position <= _TRAVEL[1]:
        return min(max(position, _TRAVEL[0]), _TRAVEL[1]), 0.0
    return position, fingers.gap(fingers.shut + joint.speed) / 2


class Grip:
    """Sends a goal when the wish changes, one at a time. A later wish replaces a waiting one."""

    def __init__(self, fingers: Fingers, send: Callable[[float], None]) -> None:
        self._send = send
        self._open, self._shut = (fingers.goal_scale * fingers.position(at) for at in (OPEN_GAP, 0))
        self._wanted: float | None = None
        self._sent: float | None = None
        self._sent_at: float | None = None

    def follow(self, action: float, now: float) -> None:
        """Close on a positive action, open on a negative one, and else go on as before."""
        if action:
            self._wanted = self._shut if action > 0 else self._open
        if self._sent_at is not None:
            if now - self._sent_at > _PATIENCE:
                self._sent_at = None
                raise BadReadingError(f"the gripper has not answered a goal in {_PATIENCE:g} s")
        elif self._wanted is not None and self._wanted != self._sent:
            self._sent, self._sent_at = self._wanted, now
            self._send(self._wanted)

    def answered(self) -> None:
        """The gripper can take another goal."""
        self._sent_at = None

    def forget(self, now: float) -> None:
        """Assume nothing about the last goal: someone else may have moved the fingers since."""
        self._wanted = self._sent = None
        if self._sent_at is not None:  # it is still awaited, but from now
            self._sent_at = now
