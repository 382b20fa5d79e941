"""A test's own node, in a private graph."""

import contextlib
import time

import rclpy
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from std_srvs.srv import Trigger

from maxfollow_ros.ros import messages
from maxfollow_ros.ros.isolation import private_graph

PATIENCE = 120  # s; a first run compiles kernels


class Probe:
    def __init__(self):
        self.node, self._clients = rclpy.create_node("probe"), {}

    def listen(self, kind, topic, qos=messages.RELIABLE):
        heard = []
        self.node.create_subscription(kind, topic, heard.append, qos)
        return heard

    def until(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            assert time.monotonic() < deadline
            rclpy.spin_once(self.node, timeout_sec=0.02)

    def call(self, name, kind=Trigger, **fields):
        if name not in self._clients:
            self._clients[name] = self.node.create_client(kind, name)
        client = self._clients[name]
        assert client.wait_for_service(PATIENCE)
        answer = client.call_async(kind.Request(**fields))
        self.until(answer.done)
        return answer.result()

    def transition(self, number):
        return self.call(
            "controller/change_state", ChangeState, transition=Transition(id=number)
        ).success


@contextlib.contextmanager
def probing():
    with private_graph():
        rclpy.init()
        try:
            yield Probe()
        finally:
            rclpy.shutdown()
