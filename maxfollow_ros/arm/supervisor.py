"""When an arm may move: only after a start, and never again after a stop until the next one."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Literal

import numpy as np
from pydantic import NonNegativeFloat, PositiveFloat

from maxfollow_ros.arm.cell import Cell
from maxfollow_ros.arm.frames import BadReadingError, Frames
from maxfollow_ros.arm.profile import FINGER_JOINTS, JOINTS, load_arm
from maxfollow_ros.arm.readings import WORLD_FRAME, Senses, Track
from maxfollow_ros.arrays import Floats
from maxfollow_ros.errors import InputError
from maxfollow_ros.files import Schema

Mode = Literal["disarmed", "homing", "running", "stopping"]

_EARLY = 0.1  # of a control period: jitter in the stamps must not cost a whole step


class Patience(Schema):
    """How old input may be."""

    timeout: PositiveFloat = 0.25
    """Seconds without new input, on a steady clock, after which the arm is stopped."""
    pose_lag: NonNegativeFloat = 0.25
    """Seconds by which the stamps of the object's pose and of the joint state may differ."""


class Supervisor(ABC):
    """Stands between the policies and an arm. Every `now` is in seconds on a steady clock.

    Args:
        model: The built-in arm.
        chain: Its kinematics, out to the real point between the fingertips.
        senses: What is reported about it.
        patience: How old that may be.
    """

    speed = 1.0  # of the trained motion
    contact = 0.0  # the share of the last motion's steps at which a real arm was held back

    def __init__(self, model: str, chain: Floats, senses: Senses, patience: Patience) -> None:
        self.model, self.chain, self.senses = model, chain, senses
        self._timeout, self._pose_lag = patience.timeout, patience.pose_lag
        self.mode: Mode = "disarmed"
        self.reason, self.faulted = "not started", False
        self._flagged: dict[str, list[str]] = {}

    @property
    def hazards(self) -> list[str]:
        """What is flagged now."""
        return [hazard for hazards in self._flagged.values() for hazard in hazards]

    def flag(self, source: str, hazards: list[str], now: float) -> None:
        """Replace the hazards that a source knows of. With any, the arm stops and cannot start."""
        self._flagged[source] = hazards
        if hazards:
            self.stop(hazards[0], now, fault=True)

    def objections(self, cell: Cell, now: float) -> list[str]:
        """Why an episode could not start now."""
        return self.hazards + problems(lambda: self.senses.survey(cell, now))

    def start(self, cell: Cell, period: float, now: float, floor: float = -math.inf) -> Cell:
        """Begin an episode with a step every `period` seconds. Returns the cell as measured.

        `floor` is a height in the base frame, to which the workspace's own floor is raised.
        """
        self._arm("running", lambda: self.objections(cell, now), period, floor, now)
        return self.senses.survey(cell, now)

    def home(self, now: float, floor: float = -math.inf) -> None:
        """Begin a slow move to the pose that episodes start from."""
        raise InputError("only a real arm is homed: reset the simulator")

    def stop(self, reason: str, now: float, fault: bool = False) -> None:
        """Bring the arm to rest. The first reason is the one that is kept."""
        if self.mode in ("homing", "running"):
            self.mode, self.reason, self.faulted = "stopping", reason, fault
            self._halt(now)

    def reading(self, now: float) -> Floats | None:
        """What to act on, as `Observer` takes it, if a step is due and the input is sound."""
        try:
            return self._advance(now) if self.mode in ("homing", "running") else None
        except BadReadingError as error:
            self.stop(str(error), now, fault=True)
            return None

    def follow(self, action: Sequence[float], now: float) -> None:
        """Answer a reading."""
        if self.mode != "running":
            return
        try:
            if not all(map(math.isfinite, action)):
                raise BadReadingError("the policy gave NaN or infinity")
            self._move([min(max(push, -1.0), 1.0) for push in action], now)
        except BadReadingError as error:
            self.stop(str(error), now, fault=True)

    def pulse(self, now: float) -> None:  # noqa: B027
        """Call at the rate of the command stream."""

    def rehearse(self) -> None:  # noqa: B027
        """Run a step's code, to no effect."""

    def _arm(
        self,
        mode: Mode,
        objections: Callable[[], list[str]],
        period: float,
        floor: float,
        now: float,
    ) -> None:
        if self.mode != "disarmed":
            raise InputError(f"the arm is {self.mode}")
        if found := objections():
            raise InputError("; ".join(found))
        self._begin(mode, period, floor, now)
        self.mode, self.reason, self.faulted = mode, mode, False

    def _pose_lags(self) -> bool:
        return abs(self.senses.joints[0].stamp - self.senses.object_stamp) > self._pose_lag * 1e9

    @abstractmethod
    def _begin(self, mode: Mode, period: float, floor: float, now: float) -> None: ...

    @abstractmethod
    def _advance(self, now: float) -> Floats | None: ...

    @abstractmethod
    def _move(self, action: list[float], now: float) -> None: ...

    @abstractmethod
    def _halt(self, now: float) -> None: ...


def problems(*checks: Callable[[], object]) -> list[str]:
    """What each of some checks raises."""
    found = []
    for check in checks:
        try:
            check()
        except BadReadingError as error:
            found.append(str(error))
    return found


class SimulationSupervisor(Supervisor):
    """For the simulator, which takes actions as they are and keeps its own time.

    A step is due when the joints' stamp has advanced by a period. `send` gets each action, with the
    stamp that it answers.
    """

    def __init__(
        self, model: str, send: Callable[[list[float], int], None], patience: Patience
    ) -> None:
        arm = load_arm(model)
        fingers = [Track(name, None) for name in FINGER_JOINTS]
        senses = Senses(arm, arm.joint_names[:JOINTS], fingers, Frames(WORLD_FRAME))
        super().__init__(model, arm.chain, senses, patience)
        self._send, self._answered = send, 0

    def _begin(self, mode: Mode, period: float, floor: float, now: float) -> None:
        self.senses.forget()  # it may be from before a reset
        self._period, self._last_step_at = round(period * 1e9), now
        self._due: int | None = None

    def _advance(self, now: float) -> Floats | None:
        senses, stamp = self.senses, self.senses.joints[0].stamp
        late = self._period if self._due is None else stamp - self._due
        if now - self._last_step_at > self._timeout:
            senses.check_joints(now - self._timeout)
            raise BadReadingError(f"stale input: no new state with a pose for {self._timeout:g} s")
        if (
            min(stamp, senses.object_stamp) < 0
            or late < -_EARLY * self._period
            or self._pose_lags()
        ):
            return None
        if self._due is not None and late > self._timeout * 1e9:
            raise BadReadingError("the joint state's stamp jumped ahead, as after a reset")
        senses.check_joints(now - self._timeout)
        # Keep to the schedule, unless a whole step has been missed.
        self._due = stamp + self._period - (late if late < self._period else 0)
        self._answered, self._last_step_at = stamp, now
        tracks, pose = senses.joints + senses.fingers, senses.object_pose(now - self._timeout)
        return np.array([*(t.position for t in tracks), *pose, *(t.speed for t in tracks)])

    def _move(self, action: list[float], now: float) -> None:
        self._send(action, self._answered)

    def _halt(self, now: float) -> None:
        self._send([0.0] * (JOINTS + 1), self._answered)  # which holds the joints and the grip
        self.mode = "disarmed"
