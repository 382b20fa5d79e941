"""Listening to a live graph, to say what would keep an arm from starting. It commands nothing."""

import collections
import functools
import itertools
import time

from geometry_msgs.msg import PoseStamped
from rclpy.node import Node
from sensor_msgs.msg import JointState

from maxfollow_ros.arm.cell import Cell
from maxfollow_ros.arm.driver import Driver
from maxfollow_ros.arm.hardware import HardwareSupervisor
from maxfollow_ros.arm.readings import OBJECT_TOPIC
from maxfollow_ros.arm.supervisor import Patience, problems
from maxfollow_ros.errors import InputError
from maxfollow_ros.ros import messages
from maxfollow_ros.ros.formats import COMMANDS
from maxfollow_ros.ros.inputs import Inputs, listen_to_tf
from maxfollow_ros.ros.interfaces import interface
from maxfollow_ros.ros.link import graph_problems, gripper_type


class Checker(Node):
    """Once it has listened for some seconds, it has `problems`, and `rates` in Hz by topic."""

    def __init__(self, driver: Driver, cell: Cell, patience: Patience, seconds: float) -> None:
        super().__init__("maxfollow_check")
        self._driver, self._cell, self._patience = driver, cell, patience
        interface(COMMANDS[driver.commands.kind].type_name)
        self._supervisor = HardwareSupervisor(driver, None, patience)
        listen_to_tf(self, self._supervisor.senses.frames)
        Inputs(self, self._supervisor, driver.states)
        self._arrivals: dict[str, list[float]] = collections.defaultdict(list)
        topics = [(JointState, topic) for topic in driver.states.topics]
        for kind, topic in [*topics, (PoseStamped, OBJECT_TOPIC)]:
            note = functools.partial(self._note, self._arrivals[self.resolve_topic_name(topic)])
            self.create_subscription(kind, topic, note, messages.quality("best_effort", depth=100))
        self.finished = False
        self.problems: list[str] = []
        self.rates: dict[str, float] = {}
        self.create_timer(seconds, self._conclude)

    def finish(self) -> None:
        """Nothing is left to send."""

    def _note(self, arrivals: list[float], message: object) -> None:
        arrivals.append(time.monotonic())

    def _conclude(self) -> None:
        supervisor, now = self._supervisor, time.monotonic()
        found = [problem for topic in self._arrivals if (problem := self._judge(topic))]
        found += supervisor.objections(self._cell, now)
        found += problems(lambda: supervisor.check_at_home(now))
        found += graph_problems(self, self._driver, controller="controller")
        try:
            interface(gripper_type(self, self._driver))
        except InputError as error:
            found.append(str(error))
        self.problems, self.finished = list(dict.fromkeys(found)), True

    def _judge(self, topic: str) -> str | None:
        """Note a topic's rate, and say what is wrong with it, if anything."""
        arrivals = self._arrivals[topic]
        if len(arrivals) < 2:
            types = {info.topic_type for info in self.get_publishers_info_by_topic(topic)}
            offered = f"it is published as {', '.join(types)}" if types else "it has no publisher"
            return f"nothing is arriving on {topic}: {offered}"
        self.rates[topic] = (len(arrivals) - 1) / (arrivals[-1] - arrivals[0])
        pause = max(after - before for before, after in itertools.pairwise(arrivals))
        if pause > self._patience.timeout:
            return f"{topic} paused for {pause:.2f} s, which is longer than the timeout"
        return None
