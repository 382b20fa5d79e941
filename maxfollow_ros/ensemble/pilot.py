"""Running an ensemble on an arm's reports: when to act, and when to stop."""

import numpy as np

from maxfollow_ros.arm.observation import OBSERVATION_SIZE, READING_SIZE, Observer
from maxfollow_ros.arm.profile import JOINTS, load_arm
from maxfollow_ros.arm.readings import BadReadingError, JointReport, ObjectReport, ReadingBuilder
from maxfollow_ros.ensemble.ensemble import Decision, Ensemble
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
        shape = self.task.observation_size, self.task.action_size
        if not self.task.cell or shape != (OBSERVATION_SIZE, JOINTS + 1):
            raise InputError(f"the bundle for {self.task.name} does not describe an arm to control")
        self._arm, self._observe = load_arm(self.task.cell.arm), Observer(self.task.cell)
        self._own_joints = {joint.name for joint in self._arm.joints}
        self._timeout, self._pose_lag = timeout, round(pose_lag * 1e9)
        self._period = round(self.task.control_period * 1e9)
        self.running, self.faulted, self.reason = False, False, "not started"
        self.episode = self.step = 0
        self.answered = 0  # the stamp of the joint report last acted on
        self._joints: JointReport | None = None
        self._item: ObjectReport | None = None
        self._previous: Decision | None = None
        self._warm_up()

    def start(self, now: float) -> None:
        """Begin an episode, from the next reports to arrive."""
        self.running, self.faulted, self.reason = True, False, ""
        self.episode, self.step = self.episode + 1, 0
        self._joints = self._item = None
        self._read, self._previous = ReadingBuilder(self._arm), None
        self._due, self._last_step_at = 0, now

    def stop(self, reason: str, fault: bool = False) -> None:
        """End the episode. It stays stopped until the next start."""
        self.running, self.faulted, self.reason = False, fault, reason

    def hear(self, report: JointReport | ObjectReport) -> None:
        """Keep the newest report of each kind. Other devices may share the joints' topic."""
        if isinstance(report, ObjectReport):
            self._item = report
        elif not self._own_joints.isdisjoint(report.names):
            self._joints = report

    def decide(self, now: float) -> Decision | None:
        """The next step's decision, if one is due and safe. `now` is in steady seconds."""
        if not self.running:
            return None
        awaited = self._awaited()
        if now - self._last_step_at > self._timeout:
            self.stop(
                f"stale input: no step for {self._timeout:g} s. {awaited}".strip(), fault=True
            )
        elif not awaited and self.step >= self.task.horizon:
            self.stop("the episode reached its horizon")
        elif not awaited and self._joints and self._item:
            try:
                return self._take_step(self._joints, self._item, now)
            except BadReadingError as error:
                self.stop(str(error), fault=True)
        return None

    def _awaited(self) -> str:
        """What the next step is waiting for, if anything."""
        if not self._joints:
            return f"No joint state has {self._arm.joints[0].name}: is the bundle for another arm?"
        if self._joints.stamp + round(_EARLY * self._period) < self._due:
            return "There is no new joint state."
        if not self._item or abs(self._joints.stamp - self._item.stamp) > self._pose_lag:
            return "There is no object pose as recent as the joint state."
        return ""

    def _take_step(self, joints: JointReport, item: ObjectReport, now: float) -> Decision:
        late = joints.stamp - self._due if self.step else self._period
        if self.step and late > self._timeout * 1e9:
            raise BadReadingError("the joint state's stamp jumped ahead, as after a reset")
        observation = self._observe(self._read(joints, item)[None])[0]
        decision = self.ensemble.act(observation, self._previous)
        if not (np.isfinite(decision.action).all() and np.isfinite(decision.values).all()):
            raise BadReadingError("the networks gave NaN or infinity")
        # Keep to the schedule, unless a whole step has been missed.
        self._due = (self._due if late < self._period else joints.stamp) + self._period
        self.step, self.answered = self.step + 1, joints.stamp
        self._previous, self._last_step_at = decision, now
        return decision

    def _warm_up(self) -> None:
        """Load or compile every kernel now, and not in the middle of a motion."""
        count = len(self.ensemble.constituents)
        reading = np.zeros((count, READING_SIZE))
        reading[:, :JOINTS] = self._arm.home
        observations = self._observe(reading)
        self.ensemble.constituents.act(observations, np.arange(count))
        self.ensemble.act(observations[0])
