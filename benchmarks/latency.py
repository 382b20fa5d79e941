"""How long from a joint state to the command that answers it, beside a plain node and an echo?"""

import contextlib
import dataclasses
import functools
import multiprocessing
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import latency_peers
import numpy as np
import rclpy
import tyro
from actors import save_actors
from geometry_msgs.msg import PoseStamped
from rclpy.action import ActionServer
from rclpy.experimental import EventsExecutor
from rclpy.serialization import deserialize_message, serialize_message
from sensor_msgs.msg import JointState, Joy
from std_srvs.srv import Trigger
from trajectory_msgs.msg import JointTrajectory

from maxfollow_ros.arm.driver import load_driver
from maxfollow_ros.arm.readings import OBJECT_TOPIC, JointReport, PoseReport
from maxfollow_ros.ensemble.bundle import load_bundle, save_bundle
from maxfollow_ros.ensemble.constituents import load_constituents
from maxfollow_ros.ensemble.values import ValueNetworks
from maxfollow_ros.files import SHARE
from maxfollow_ros.ros import messages
from maxfollow_ros.ros.graph import ArmSettings, arm_nodes
from maxfollow_ros.ros.interfaces import interface, provide_interfaces
from maxfollow_ros.ros.isolation import private_graph
from maxfollow_ros.ros.processes import running
from maxfollow_ros.sim.composuite.tasks import SHOWCASE

ARM, TASK, PERIOD = "gen3", SHOWCASE[2], 0.05
NODES = ("controller", "plain", "echo")
SPAWN = multiprocessing.get_context("spawn")  # a new process finds the message libraries


def main(
    counts: tuple[int, ...] = (2, 9, 64), samples: int = 200, flood: float = 30, drawn: bool = False
) -> None:
    """Print the latencies as Markdown, in microseconds.

    Args:
        counts: The numbers of constituents.
        samples: For each node and count, at 20 a second.
        flood: Seconds of states at 1 kHz, with the middle count.
        drawn: Whether the visualiser runs too.
    """
    sys.path += [str(prefix / "python") for prefix in provide_interfaces(print)]
    print("| K | Controller | Plain node | Echo | Of the plain node's | Of the echo's |")
    print("|---" * 6 + "|")
    flooded = ""
    for count in counts:
        seconds = flood if count == counts[len(counts) // 2] else 0
        with graph(count, drawn), ProcessPoolExecutor(1, SPAWN) as pool:
            delays, account = pool.submit(measure, samples, seconds).result()
        ours, plain, echo = (np.median(delays[node]) for node in NODES)
        cells = " | ".join(spread(delays[node]) for node in NODES)
        print(f"| {count} | {cells} | {ours / plain:.2f} | {ours / echo:.2f} |", flush=True)
        flooded += account and f"\nK = {count}, {account}"
    print(flooded)


def spread(seconds: list[float]) -> str:
    """The median, and in brackets the 95th percentile."""
    return "{:,.0f} ({:,.0f})".format(*1e6 * np.percentile(seconds, [50, 95]))


@contextlib.contextmanager
def graph(count: int, drawn: bool) -> Iterator[None]:
    """The three nodes, on random networks of a shipped bundle's widths."""
    with private_graph(), tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as stack:
        bundle = make_bundle(count, Path(folder))
        settings = ArmSettings(
            arm=ARM, bundle=bundle, device="cpu", timeout=5, pose_lag=5, rviz=drawn
        )
        for node in arm_nodes(settings):
            stack.enter_context(running(node))
        for target in (latency_peers.echo, functools.partial(latency_peers.plain, bundle)):
            (process := SPAWN.Process(target=target)).start()
            stack.callback(process.kill)
        yield


def make_bundle(count: int, folder: Path) -> Path:
    """A bundle with that many neural constituents."""
    shipped, paths = load_bundle(SHARE / "models" / TASK), save_actors(folder, count)
    task, widths = shipped.ensemble.constituents.task, shipped.ensemble.networks.widths
    ensemble = dataclasses.replace(
        shipped.ensemble,
        constituents=load_constituents(task, list(map(str, paths))),
        networks=ValueNetworks(task, count, widths),
    )
    save_bundle(shipped._replace(ensemble=ensemble), folder / "bundle")
    return folder / "bundle"


def measure(samples: int, flood: float) -> tuple[dict[str, list[float]], str]:
    """Each node's delays in seconds, and an account of the states at 1 kHz."""
    rclpy.init()
    robot = Robot()
    robot.start()
    rounds = [robot.take_turns() for _ in range(samples)]
    delays = dict(zip(NODES, map(list, zip(*rounds, strict=True)), strict=True))
    account = robot.flood(flood) if flood else ""
    robot.stop()
    return delays, account


class Robot:
    """An arm that is wherever it was last told to be. It notes when each node answers.

    It sends and receives bytes, so that its own conversions are in no node's time.
    """

    def __init__(self) -> None:
        self._driver = driver = load_driver(ARM)
        self._node, self._executor = rclpy.create_node("robot"), EventsExecutor()
        self._angles = driver.home.tolist()
        self._answers: dict[str, list[float]] = {node: [] for node in NODES}
        topics = [driver.states.topics[0], "plain/joint_states", "echo/joint_states"]
        self._states = [self._node.create_publisher(JointState, topic, 1) for topic in topics]
        self._object = self._node.create_publisher(PoseStamped, OBJECT_TOPIC, 1)
        self._listen(JointTrajectory, driver.commands.topic, self._obey)
        for kind, node in ((JointTrajectory, "plain"), (JointState, "echo")):
            self._listen(kind, f"{node}/command", functools.partial(self._note, node))
        goal = interface(driver.stand_in.gripper_type)
        self._gripper = ActionServer(
            self._node, goal, driver.gripper.action, lambda it: it.succeed() or goal.Result()
        )
        self._start = self._node.create_client(Trigger, "controller/start")
        self._stop = self._node.create_client(Trigger, "controller/stop")
        self._executor.add_node(self._node)
        self._due = time.monotonic()

    def start(self) -> None:
        """Report until all three nodes answer, and a little longer."""
        while not all(self._answers.values()):
            if not self._answers["controller"] and self._start.service_is_ready():
                self._start.call_async(Trigger.Request())
            self.take_turns()
        for _ in range(30):  # for the controller to fall into step
            self.take_turns()

    def stop(self) -> None:
        """Stop the controller, which would else report the arm's going as a fault."""
        self._stop.call_async(Trigger.Request())
        self._wait(PERIOD)

    def take_turns(self) -> list[float]:
        """One period, with a slot for the pose and for each node. No answer counts as the slot."""
        delays, slot = [], PERIOD / (len(NODES) + 1)
        self._publish_pose()
        self._wait(slot)
        for node, publisher in zip(NODES, self._states, strict=True):
            answers, state = self._answers[node], self._state()
            before, sent = len(answers), time.monotonic()
            publisher.publish(state)
            self._wait(slot)
            delays.append(answers[before] - sent if answers[before:] else slot)
        return delays

    def flood(self, seconds: float) -> str:
        """States at 1 kHz. An action's stamp says which state the command before it answered."""
        commands, ages = self._answers["controller"], []

        def on_action(action: bytes) -> None:
            stamp = deserialize_message(action, Joy).header.stamp
            ages.append(commands[-1] - messages.nanoseconds(stamp) / 1e9)

        self._listen(Joy, "action", on_action)
        before = len(commands)
        for count in range(round(1000 * seconds)):
            if count % 33 == 0:
                self._publish_pose()
            self._states[0].publish(self._state())
            self._wait(0.001)
        gaps = np.diff(commands[before:])
        return (
            f"{seconds:g} s of states at 1 kHz: {len(gaps) + 1} commands, "
            f"{1e3 * gaps.min():.1f} to {1e3 * gaps.max():.1f} ms apart, and "
            f"{np.sum(np.round(gaps / PERIOD) > 1)} ticks missed. "
            f"The state used was {spread(ages)} us old when its command arrived."
        )

    def _listen(self, kind: type, topic: str, callback: Callable) -> None:
        self._node.create_subscription(kind, topic, callback, messages.RELIABLE, raw=True)

    def _note(self, node: str, message: object) -> None:
        self._answers[node].append(time.monotonic())

    def _obey(self, command: bytes) -> None:
        self._note("controller", command)
        self._angles = deserialize_message(command, JointTrajectory).points[0].positions

    def _state(self) -> bytes:
        names = [*self._driver.joints, self._driver.gripper.joint]
        report = JointReport(time.monotonic_ns(), names, [*self._angles, 0.0], [0.0] * 8)
        return serialize_message(messages.write_joints(report))

    def _publish_pose(self) -> None:
        report = PoseReport(
            time.monotonic_ns(), self._driver.base_frame, (0.6, -0.1, 0, 0, 0, 0, 1)
        )
        self._object.publish(messages.write_pose(report))

    def _wait(self, seconds: float) -> None:
        self._due += seconds
        while (left := self._due - time.monotonic()) > 0:
            self._executor.spin_once(timeout_sec=left)


if __name__ == "__main__":
    tyro.cli(main)
