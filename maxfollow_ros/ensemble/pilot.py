"""Running an ensemble on an arm's reports: when to act, and when to stop."""

import math

import numpy as np

from maxfollow_ros.arm.observation import READING_SIZE, Observer
from maxfollow_ros.arm.profile import load_arm
from maxfollow_ros.arm.readings import BadReadingError, JointReport, ObjectReport, ReadingBuilder
from maxfollow_ros.ensemble.ensemble import Decision, Ensemble
from maxfollow_ros.ensemble.switching import NOBODY
from maxfollow_ros.errors import InputError

_EARLY = 0.1  # of a control period: jitter in the stamps must not cost a whole step


class Pilot:
    """Takes one step of an episode for each control period that the joints' stamps advance.

    Args:
        ensemble: What decides.
        timeout: Seconds without a step, on the caller's steady clock, after which input is stale.
        pose_lag: Seconds by which the stamps of the object and of the joints may differ.
    """

    def __init__(self, ensemble: Ensemble, timeout: float, pose_lag: float) -> None:
        self.ensemble, self.task = ensemble, ensemble.constituents.task
        if not self.task.cell:
            raise InputError(f"{self.task.name} has no arm to control")
        self._arm, self._observe = load_arm(self.task.cell.arm), Observer(self.task.cell)
        self._timeout, self._pose_lag = timeout, round(pose_lag * 1e9)
        self._period = round(self.task.control_period * 1e9)
        self.running, self.faulted, self.reason, self.step = False, False, "not started", 0
        self.joints: JointReport | None = None
        self.item: ObjectReport | None = None
        self._warm_up()

    def start(self, now: float) -> None:
        """Begin an episode, from the next reports to arrive."""
        self.running, self.faulted, self.reason, self.step = True, False, "", 0
        self.joints = self.item = None
        self._read, self._incumbent = ReadingBuilder(self._arm), NOBODY
        self._due, self._last_step_at = -math.inf, now

    def stop(self, reason: str, fault: bool = False) -> None:
        """End the episode. It stays stopped until the next start."""
        self.running, self.faulted, self.reason = False, fault, reason

    def decide(self, now: float) -> Decision | None:
        """The next step's decision, if one is due and safe. `now` is in steady seconds."""
        if self.running and now - self._last_step_at > self._timeout:
            self.stop(f"stale input: {self._what_is_missing()} for {self._timeout:g} s", fault=True)
        if not (self.running and self.joints and self.item) or self._what_is_missing(if_ready=""):
            return None
        if self.step >= self.task.horizon:
            self.stop("the episode reached its horizon")
            return None
        try:
            decision = self._act(self.joints, self.item)
        except BadReadingError as error:
            self.stop(str(error), fault=True)
            return None
        on_schedule = self.joints.stamp - self._due < self._period / 2
        self._due = (self._due if on_schedule else self.joints.stamp) + self._period
        self.step, self._incumbent, self._last_step_at = self.step + 1, decision.choice, now
        return decision

    def _what_is_missing(self, if_ready: str = "no step") -> str:
        if not self.joints or self.joints.stamp + round(_EARLY * self._period) < self._due:
            return "no new joint state"
        if not self.item or abs(self.joints.stamp - self.item.stamp) > self._pose_lag:
            return "no object pose as recent as the joint state"
        return if_ready

    def _act(self, joints: JointReport, item: ObjectReport) -> Decision:
        reading = self._read(joints, item)
        decision = self.ensemble.act(self._observe(reading[None])[0], self.step, self._incumbent)
        if not (np.isfinite(decision.action).all() and np.isfinite(decision.values).all()):
            raise BadReadingError("the networks gave NaN or infinity")
        return decision

    def _warm_up(self) -> None:
        """Load or compile every kernel now, and not in the middle of a motion."""
        count = len(self.ensemble.constituents)
        reading = np.zeros((count, READING_SIZE))
        reading[:, : len(self._arm.home)] = self._arm.home
        observations = self._observe(reading)
        self.ensemble.constituents.act(observations, np.arange(count))
        self.ensemble.act(observations[0], 0)
