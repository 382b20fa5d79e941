"""The controller's connection to a real driver, and what the graph shows to be wrong with it."""

import time

from rclpy.action import ActionClient
from rclpy.node import Node
from rclpy.qos import ReliabilityPolicy
from rclpy.task import Future
from rclpy.topic_endpoint_info import TopicEndpointInfo

from maxfollow_ros.arm.commands import Command
from maxfollow_ros.arm.driver import Driver
from maxfollow_ros.arm.hardware import HardwareSupervisor
from maxfollow_ros.arm.supervisor import Patience
from maxfollow_ros.errors import InputError
from maxfollow_ros.ros import messages
from maxfollow_ros.ros.formats import COMMANDS, GOALS
from maxfollow_ros.ros.inputs import ESTOP_TOPIC
from maxfollow_ros.ros.interfaces import interface


class DriverLink:
    """Sends what its supervisor commands. The gripper's type is learned from its server."""

    def __init__(self, node: Node, driver: Driver, patience: Patience) -> None:
        self._node, self._driver = node, driver
        commands = driver.commands
        type_name, self._write, _ = COMMANDS[commands.kind]
        self._kind = interface(type_name)
        self._publisher = node.create_publisher(
            self._kind, commands.topic, messages.quality(commands.qos)
        )
        self._gripper: ActionClient | None = None
        self._gripper_type = ""
        self.supervisor = HardwareSupervisor(driver, self, patience)

    def move(self, command: Command) -> None:
        """Publish an arm command."""
        self._publisher.publish(self._write(self._kind, command))

    def grip(self, goal: float) -> None:
        """Send a gripper goal, without waiting for anything."""
        assert self._gripper  # without one, a hazard forbids the start
        message = interface(self._gripper_type).Goal()
        GOALS[self._gripper_type].fill(message, goal, self._driver.gripper)
        self._gripper.send_goal_async(message).add_done_callback(self._on_response)

    def watch(self) -> None:
        """Flag whatever is wrong in the graph now."""
        hazards = graph_problems(self._node, self._driver, self._node.get_name())
        own = self._node.get_name(), self._node.get_namespace()
        if self._node.get_node_names_and_namespaces().count(own) > 1:  # a call would reach both
            hazards.append(f"another node is also named {self._node.get_fully_qualified_name()}")
        try:
            self._connect(gripper_type(self._node, self._driver))
        except InputError as error:
            hazards.append(str(error))
        self.supervisor.flag("graph", hazards, time.monotonic())

    def _connect(self, type_name: str) -> None:
        action = self._driver.gripper.action
        if not self._gripper:
            self._gripper = ActionClient(self._node, interface(type_name), action)
            self._gripper_type = type_name
        if type_name != self._gripper_type:  # DDS lets a process use one type for a name
            raise InputError(f"the gripper now takes {type_name}: restart the controller")
        if not self._gripper.server_is_ready():
            raise InputError(f"the gripper's server at {action} is not ready")

    def _on_response(self, response: Future) -> None:
        supervisor, goal = self.supervisor, response.result()
        if not goal.accepted:
            supervisor.stop("the gripper refused a goal", time.monotonic(), fault=True)
        if self._driver.gripper.preempts or not goal.accepted:
            supervisor.grip.answered()
        else:  # whatever the result: closing on an object ends as aborted
            goal.get_result_async().add_done_callback(lambda _: supervisor.grip.answered())


def graph_problems(node: Node, driver: Driver, controller: str) -> list[str]:
    """What is wrong with the topics. One node of the name `controller` may publish commands."""
    commands, found = driver.commands, []
    topic, type_name = node.resolve_topic_name(commands.topic), COMMANDS[commands.kind].type_name
    others = [info.node_name for info in node.get_publishers_info_by_topic(topic)]
    if controller in others:
        others.remove(controller)
    if others:
        found.append(f"a second publisher is on {topic}: {', '.join(others)}")
    if not any(
        info.topic_type == type_name and _accepts(info, driver)
        for info in node.get_subscriptions_info_by_topic(topic)
    ):
        found.append(f"nothing takes {type_name} on {topic}, with QoS {commands.qos}")
    if node.count_publishers(estop := node.resolve_topic_name(ESTOP_TOPIC)) > 1:
        found.append(f"a second publisher is on {estop}, and could release the other's e-stop")
    return found


def gripper_type(node: Node, driver: Driver) -> str:
    """The action type that the gripper's server offers."""
    action = node.resolve_topic_name(driver.gripper.action)
    if not (servers := node.get_publishers_info_by_topic(f"{action}/_action/feedback")):
        raise InputError(f"the gripper has no action server at {action}")
    if (offered := servers[0].topic_type.removesuffix("_FeedbackMessage")) not in GOALS:
        raise InputError(f"the gripper at {action} takes {offered}, not one of {', '.join(GOALS)}")
    return offered


def _accepts(subscription: TopicEndpointInfo, driver: Driver) -> bool:
    demanding = subscription.qos_profile.reliability == ReliabilityPolicy.RELIABLE
    return driver.commands.qos == "reliable" or not demanding
