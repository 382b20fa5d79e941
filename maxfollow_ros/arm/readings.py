"""Putting what sensors report into the order and conventions that the policies were trained on."""

import functools
import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from maxfollow_ros.arm.cell import Cell
from maxfollow_ros.arm.frames import IDENTITY, BadReadingError, Frames
from maxfollow_ros.arm.kinematics import Frame
from maxfollow_ros.arm.profile import ArmProfile, Pose
from maxfollow_ros.arrays import Floats

WORLD_FRAME = "world"  # the simulator's name for the frame that the policies work in
OBJECT_TOPIC = "object_pose"
FORESIGHT = 0.1  # s for which a joint is extrapolated; the slowest driver reports that often

Subject = Literal["object", "goal", "obstacle"]

_SPEED_WINDOW = 0.035  # s; over less, a difference of positions is mostly the encoder's steps
_ABSURD = 1e6  # as a position in any unit; it counts as infinite
_MISPLACED = 0.05  # m; training never moves the goal or the obstacle


class JointReport(NamedTuple):
    """Joints by name. A stamp is in nanoseconds, on the sender's clock."""

    stamp: int
    names: Sequence[str]
    positions: Sequence[float]
    speeds: Sequence[float]


class PoseReport(NamedTuple):
    """A position and a quaternion (x, y, z, w)."""

    stamp: int
    frame: str
    pose: Sequence[float]


class Track:
    """The newest report of one joint. `heard` is when it came, on the steady clock.

    An observation's quaternions change sign when an angle wraps. So a joint with a usual angle is
    unwrapped: `position` goes on smoothly, and is `turns` radians more than what was reported.
    """

    def __init__(self, name: str, usual_angle: float | None, reports_speed: bool = True) -> None:
        self.name, self._usual_angle, self._reports_speed = name, usual_angle, reports_speed
        self.forget()

    def forget(self) -> None:
        """Be as before the first report."""
        self.position, self.turns, self.speed = self._usual_angle or 0.0, 0.0, 0.0
        self.stamp, self.heard, self.finite = -1, -math.inf, True
        self._earlier: tuple[int, float] | None = None

    def rewind(self) -> None:
        """Take the joint to be within half a turn of its usual angle."""
        if self._usual_angle is not None and (turns := _turns(self._usual_angle - self.position)):
            self.position, self.turns, self._earlier = (
                self.position + turns,
                self.turns + turns,
                None,
            )

    def hear(self, position: float, speed: float, stamp: int, now: float) -> None:
        """Take a report. One that repeats the last stamp is no news."""
        if stamp == self.stamp:
            return
        self.stamp, self.heard, self.finite = stamp, now, abs(position) < _ABSURD
        if not self.finite:
            return
        if self._usual_angle is not None:
            self.turns = _turns(self.position - position)
        self.position = position + self.turns
        if self._reports_speed and math.isfinite(speed):
            self.speed, self._earlier = speed, None
        else:
            self._estimate_speed()

    def at(self, now: float) -> float:
        """The position now, if the joint has kept its speed since the report."""
        return self.position + self.speed * min(now - self.heard, FORESIGHT)

    def _estimate_speed(self) -> None:
        if self._earlier:
            elapsed = (self.stamp - self._earlier[0]) * 1e-9
            if abs(elapsed) < _SPEED_WINDOW:
                return
            self.speed = (self.position - self._earlier[1]) / elapsed
        self._earlier = self.stamp, self.position


def positions(tracks: Sequence[Track]) -> Floats:
    """Where some joints were last reported."""
    return np.array([track.position for track in tracks])


class Senses:
    """The newest of everything that is reported about one arm and its cell."""

    def __init__(
        self, arm: ArmProfile, names: Sequence[str], fingers: list[Track], frames: Frames
    ) -> None:
        self.joints = [
            Track(name, joint.usual_angle) for name, joint in zip(names, arm.joints, strict=True)
        ]
        self.fingers, self.frames = fingers, frames
        self._tracks = self.joints + fingers
        self._find = functools.lru_cache(16)(self._find_tracks)
        self._fixtures: dict[Subject, PoseReport] = {}
        self.forget()

    def forget(self) -> None:
        """Drop what has been heard of the joints and the object."""
        for track in self._tracks:
            track.forget()
        self.object_stamp, self._object_heard = -1, -math.inf
        self._object: Frame | str = IDENTITY  # or what is wrong with it
        self._orientation = IDENTITY[1]

    def rewind(self) -> None:
        """Choose turns and the quaternion's sign as at the start of an episode in training."""
        for track in self.joints:
            track.rewind()
        self._orientation = IDENTITY[1]

    def hear_joints(self, report: JointReport, now: float) -> None:
        """Take any of the arm's joints from a report. Other devices may share its topic."""
        stamp, names, angles, speeds = report
        unknown = [math.nan] * len(names)
        angles = angles if len(angles) == len(names) else unknown
        speeds = speeds if len(speeds) == len(names) else unknown
        for index, track in self._find(tuple(names)):
            track.hear(angles[index], speeds[index], stamp, now)

    def hear_pose(self, subject: Subject, report: PoseReport, now: float) -> None:
        """Take a pose. The object's is carried into the cell now, ahead of the next joint state."""
        if subject != "object":
            self._fixtures[subject] = report
        elif report.stamp != self.object_stamp:
            self.object_stamp, self._object_heard = report.stamp, now
            try:
                self._object = self._locate(subject, report, now)
            except BadReadingError as error:
                self._object = str(error)

    def check_joints(self, since: float) -> None:
        """Raise unless every joint has had a sound report after a time on the steady clock."""
        for track in self._tracks:
            if track.stamp < 0:
                raise BadReadingError(f"no joint state has {track.name}: is this another arm?")
            if track.heard < since:
                raise BadReadingError(f"stale input: no new joint state for {track.name}")
            if not track.finite:
                raise BadReadingError(f"the position of {track.name} is missing, NaN or infinite")

    def object_pose(self, since: float) -> tuple[float, ...]:
        """The object in the cell. Of q and -q, it has the one nearer to the last that was given."""
        if self.object_stamp < 0:
            raise BadReadingError("no object pose has arrived")
        if self._object_heard < since:
            raise BadReadingError("stale input: no new object pose")
        if isinstance(self._object, str):
            raise BadReadingError(self._object)
        position, (x, y, z, w) = self._object
        i, j, k, r = self._orientation
        self._orientation = (x, y, z, w) if x * i + y * j + z * k + w * r >= 0 else (-x, -y, -z, -w)
        return position + self._orientation

    def survey(self, trained: Cell, now: float) -> Cell:
        """A cell with its goal and obstacle where they are reported, if they are."""
        measured: dict[str, Pose] = {}
        for subject, report in self._fixtures.items():
            if expected := getattr(trained, subject):
                measured[subject] = _near(expected, self._locate(subject, report, now), subject)
        return trained.model_copy(update=measured)

    def _locate(self, subject: Subject, report: PoseReport, now: float) -> Frame:
        try:
            return self.frames.to_cell(report.frame, report.pose, now)
        except BadReadingError as error:
            raise BadReadingError(f"the {subject}'s pose {error}") from error

    def _find_tracks(self, names: tuple[str, ...]) -> list[tuple[int, Track]]:
        return [(names.index(track.name), track) for track in self._tracks if track.name in names]


def _turns(angle: float) -> float:
    """The whole turns that are nearest to an angle, in radians."""
    return math.tau * round(angle / math.tau)


def _near(expected: Pose, measured: Frame, subject: Subject) -> Pose:
    position, (x, y, z, w) = measured
    if (distance := math.dist(position, expected.position)) > _MISPLACED:
        raise BadReadingError(f"the {subject} is {distance:.2f} m from where it was in training")
    sign = math.copysign(1, expected.as_array()[3:] @ measured[1])
    return Pose(position=position, orientation=(sign * x, sign * y, sign * z, sign * w))
