"""The simulator node that stands in for a real arm's driver, on that driver's topics."""

import time
from typing import Any

from geometry_msgs.msg import PoseStamped
from rclpy.action import ActionServer
from rclpy.action.server import ServerGoalHandle
from sensor_msgs.msg import JointState

from maxfollow_ros.arm.driver import load_driver
from maxfollow_ros.arm.readings import OBJECT_TOPIC, PoseReport
from maxfollow_ros.errors import InputError
from maxfollow_ros.ros import messages
from maxfollow_ros.ros.formats import COMMANDS, GOALS
from maxfollow_ros.ros.interfaces import interface
from maxfollow_ros.ros.parameters import StandInSettings
from maxfollow_ros.ros.runtime import every, read_settings, run
from maxfollow_ros.ros.stage import Stage
from maxfollow_ros.sim.hardware.controllers import CYCLE
from maxfollow_ros.sim.hardware.stand_in import StandIn

_MOST_BEHIND = 10 * CYCLE  # s of a pause that it makes up for


class StandInNode(Stage):
    """Keeps real time. It publishes no `/clock`, and stamps from a clock of its own."""

    def __init__(self) -> None:
        super().__init__(StandInSettings)
        settings = read_settings(self, StandInSettings)
        driver = load_driver(settings.arm or self.task.arm)
        if (gripper_type := driver.stand_in.gripper_type) not in GOALS:
            raise InputError(f"stand_in.gripper_type is not one of {', '.join(GOALS)}")
        self._stand_in = StandIn(
            self.task, driver, settings.pose_noise, settings.delay, settings.speed
        )
        self._waits = True
        self.reset(settings.seed)
        self._waits = settings.wait_for_command
        self._goals: list[ServerGoalHandle] = []
        self._goal_type, self._read_goal = interface(gripper_type), GOALS[gripper_type].read

        self._object = self.create_publisher(PoseStamped, OBJECT_TOPIC, messages.RELIABLE)
        self._states = {
            topic: self.create_publisher(JointState, topic, messages.RELIABLE)
            for topic in driver.states.topics
        }
        type_name, _, read = COMMANDS[driver.commands.kind]
        self.create_subscription(
            interface(type_name),
            driver.commands.topic,
            lambda message: self._stand_in.move(read(message)),
            messages.quality(driver.commands.qos, depth=10),
        )
        self._gripper = ActionServer(
            self,
            self._goal_type,
            driver.gripper.action,
            self._end_goal,
            handle_accepted_callback=self._on_goal,
        )
        self._simulated_until = time.monotonic()
        every(self, CYCLE, self._keep_up)

    def reset(self, seed: int) -> None:
        """Begin a new episode."""
        self._stand_in.reset(seed)
        self._stand_in.begun, self._told = not self._waits, False

    def _on_goal(self, goal: ServerGoalHandle) -> None:
        self._stand_in.grip(self._read_goal(goal.request))
        self._goals.append(goal)

    def _end_goal(self, goal: ServerGoalHandle) -> Any:
        goal.succeed()
        return self._goal_type.Result()

    def _keep_up(self) -> None:
        now = time.monotonic()
        self._simulated_until = max(self._simulated_until, now - _MOST_BEHIND)
        while self._simulated_until + CYCLE / 2 < now:
            self._simulated_until += CYCLE
            self._cycle()

    def _cycle(self) -> None:
        stand_in, episode = self._stand_in, self._stand_in.episode
        for topic, report in stand_in.cycle():
            if isinstance(report, PoseReport):
                self._object.publish(messages.write_pose(report))
            else:
                self._states[topic].publish(messages.write_joints(report))
        while self._goals and not stand_in.gripping:
            self._goals.pop().execute()
        if (episode.over or stand_in.fault) and not self._told:
            self._told, steps = True, episode.steps // stand_in.arm.cycles
            self.tell_outcome(episode, stand_in.earned, steps, driver_fault=stand_in.fault or "")


def main() -> None:
    """Run the node."""
    run(StandInNode)


if __name__ == "__main__":
    main()
