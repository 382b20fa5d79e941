"""The subscriptions that feed a supervisor."""

import functools
import math
import time
from collections.abc import Callable
from typing import Any

from geometry_msgs.msg import PoseStamped
from rclpy.event_handler import SubscriptionEventCallbacks
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool

from maxfollow_ros.arm.driver import States
from maxfollow_ros.arm.frames import Frames
from maxfollow_ros.arm.readings import OBJECT_TOPIC, Subject
from maxfollow_ros.arm.supervisor import Supervisor
from maxfollow_ros.ros import messages
from maxfollow_ros.ros.interfaces import interface
from maxfollow_ros.ros.joint_states import JointStateReader

ESTOP_TOPIC = "estop"
SIMULATED_STATES = States(topics=("joint_states",))

_TF_DEPTH = 100  # as tf2's own listeners
_TRANSFORM_LIFETIME = 1.0  # s, for one that is not static
_DRAWN_LINK = b"maxfollow_gripper/gripper_base"


class Inputs:
    """`react` is called with the time after each joint state, object pose and e-stop."""

    def __init__(
        self,
        node: Node,
        supervisor: Supervisor,
        states: States,
        react: Callable[[float], object] = lambda now: None,
    ) -> None:
        self._node, self._supervisor, self._react = node, supervisor, react
        self._senses = supervisor.senses
        for topic in states.topics:
            on_joints = functools.partial(self._on_joints, JointStateReader())
            qos = messages.quality(states.qos)
            node.create_subscription(JointState, topic, on_joints, qos, raw=True)
        on_object = functools.partial(self._on_pose, "object")
        node.create_subscription(PoseStamped, OBJECT_TOPIC, on_object, messages.NEWEST)
        for subject in ("goal", "obstacle"):
            self._miss_none(
                PoseStamped, f"{subject}_pose", functools.partial(self._on_pose, subject)
            )
        self._miss_none(Bool, ESTOP_TOPIC, self._on_estop)

    def _miss_none(self, kind: type, topic: str, callback: Callable[[Any], None]) -> None:
        """No one QoS matches every publisher, loses nothing and gets what was latched earlier."""
        for qos in (messages.quality("best_effort", depth=10), messages.RELIABLE, messages.LATCHED):
            quiet = SubscriptionEventCallbacks(use_default_callbacks=False)
            self._node.create_subscription(kind, topic, callback, qos, event_callbacks=quiet)

    def _on_joints(self, read: JointStateReader, data: bytes) -> None:
        self._senses.hear_joints(read(data), now := time.monotonic())
        self._react(now)

    def _on_pose(self, subject: Subject, message: PoseStamped) -> None:
        self._senses.hear_pose(subject, messages.read_pose(message), now := time.monotonic())
        self._react(now)

    def _on_estop(self, pressed: Bool) -> None:
        hazards = ["the e-stop is pressed"] if pressed.data else []
        self._supervisor.flag("estop", hazards, now := time.monotonic())
        self._react(now)


def listen_to_tf(node: Node, frames: Frames) -> None:
    """Learn frames from tf2's two topics."""

    def place(lifetime: float, data: bytes) -> None:
        if _DRAWN_LINK in data:  # to read the visualiser's would only hold up a command
            return
        expires = time.monotonic() + lifetime
        for link in deserialize_message(data, kind).transforms:
            pose = messages.seven_numbers(link.transform.translation, link.transform.rotation)
            frames.place(link.child_frame_id, link.header.frame_id, pose, expires)

    kind = interface("tf2_msgs/msg/TFMessage")
    newest = messages.quality("best_effort", _TF_DEPTH)
    latched = QoSProfile(depth=_TF_DEPTH, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    for topic, lifetime, qos in (
        ("/tf", _TRANSFORM_LIFETIME, newest),
        ("/tf_static", math.inf, latched),
    ):
        node.create_subscription(kind, topic, functools.partial(place, lifetime), qos, raw=True)
