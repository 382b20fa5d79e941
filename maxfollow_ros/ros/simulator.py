"""The simulator node: a MuJoCo arm that takes actions and reports like a robot."""

import time

import numpy as np
from geometry_msgs.msg import PoseStamped
from rosgraph_msgs.msg import Clock as ClockMessage
from sensor_msgs.msg import JointState, Joy
from std_msgs.msg import Float64

from maxfollow_ros.arm.observation import READ_OBJECT, READ_SPEEDS, READING_SIZE
from maxfollow_ros.arm.profile import load_arm
from maxfollow_ros.arm.readings import OBJECT_TOPIC, WORLD_FRAME, JointReport, PoseReport
from maxfollow_ros.arrays import Floats
from maxfollow_ros.ros import messages
from maxfollow_ros.ros.parameters import SimulatorSettings
from maxfollow_ros.ros.runtime import every, read_settings, run
from maxfollow_ros.ros.stage import Stage
from maxfollow_ros.sim.composuite.simulator import CompoSuite
from maxfollow_ros.sim.episode import Episode

_RESET_GAP = 60 * 10**9  # ns; a controller that is still running sees the jump, and stops
_ACTION_LIFETIME = 0.25  # s; after that the arm holds still, as a driver's watchdog would make it


class Simulator(Stage):
    """After a reset the scene stands still, and the first action begins the episode.

    An action carries the stamp of the state that it answers. In lock step, that state alone.
    """

    def __init__(self) -> None:
        super().__init__(SimulatorSettings)
        settings = read_settings(self, SimulatorSettings)
        self._simulator, self._lock_step = CompoSuite(self.task, threads=1), settings.lock_step
        self._joint_names = load_arm(self.task.arm).joint_names
        spec = self._simulator.spec
        self._period, self._now = round(spec.control_period * 1e9), 0  # ns
        self._hold = np.zeros(spec.action_size)
        Episode(self._simulator, 0).step(self._hold)  # loads the kernels before time counts
        self._begin(settings.seed)

        self._clock_out = self.create_publisher(ClockMessage, "/clock", messages.RELIABLE)
        self._joints = self.create_publisher(JointState, "joint_states", messages.RELIABLE)
        self._object = self.create_publisher(PoseStamped, OBJECT_TOPIC, messages.RELIABLE)
        self._reward = self.create_publisher(Float64, "~/reward", messages.RELIABLE)
        self.create_subscription(Joy, "action", self._on_action, messages.RELIABLE)
        every(self, spec.control_period, self._on_timer)

    def reset(self, seed: int) -> None:
        """Begin a new episode."""
        self._now += _RESET_GAP
        self._begin(seed)
        self._publish_state()

    def _begin(self, seed: int) -> None:
        self._episode = Episode(self._simulator, seed)
        self._now += self._period
        self._reset_at, self._action_at = self._now, 0.0
        self._action: Floats | None = None

    def _on_action(self, message: Joy) -> None:
        action = np.array(message.axes, float)
        if action.shape != self._hold.shape or not np.isfinite(action).all():
            text = f"ignoring an action that is not {len(self._hold)} finite numbers"
            self.get_logger().error(text, throttle_duration_sec=1)
            action = self._hold
        answers = messages.nanoseconds(message.header.stamp) or self._now
        if answers >= (self._now if self._lock_step else self._reset_at):
            self._action, self._action_at = action, time.monotonic()
            if self._lock_step:
                self._step(action)

    def _on_timer(self) -> None:
        if self._lock_step:
            self._publish_state()  # again, for a controller that missed it or came late
        elif self._action is None:
            self._now += self._period
            self._publish_state()
        else:
            fresh = time.monotonic() - self._action_at < _ACTION_LIFETIME
            self._step(self._action if fresh else self._hold)

    def _step(self, action: Floats) -> None:
        episode, was_over = self._episode, self._episode.over
        reward = episode.step(action)
        self._now += self._period
        self._publish_state()
        self._reward.publish(Float64(data=reward))
        if episode.over and not was_over:
            self.tell_outcome(episode, episode.earned, episode.steps)

    def _publish_state(self) -> None:
        reading = self._simulator.readings(self._episode.state[None])[0, :READING_SIZE].tolist()
        pose = reading[READ_OBJECT:READ_SPEEDS]
        joints = JointReport(
            self._now, self._joint_names, reading[:READ_OBJECT], reading[READ_SPEEDS:]
        )
        self._clock_out.publish(ClockMessage(clock=messages.to_stamp(self._now)))
        self._object.publish(messages.write_pose(PoseReport(self._now, WORLD_FRAME, pose)))
        self._joints.publish(messages.write_joints(joints))


def main() -> None:
    """Run the node."""
    run(Simulator)


if __name__ == "__main__":
    main()
