"""The controller node on a real arm's topics and actions, with the drivers' own message types."""

import json
import signal
import subprocess

import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseStamped, TransformStamped
from ideal_arm import BOX
from probing import PATIENCE
from rcl_interfaces.srv import SetParameters
from rclpy.action import ActionServer, GoalResponse
from rclpy.parameter import Parameter
from sensor_msgs.msg import JointState, Joy
from std_msgs.msg import Bool, Float64MultiArray, String
from support import MAXFOLLOW
from trajectory_msgs.msg import JointTrajectory

from maxfollow_ros.arm.driver import load_driver
from maxfollow_ros.arm.readings import JointReport, PoseReport
from maxfollow_ros.files import SHARE
from maxfollow_ros.ros import messages
from maxfollow_ros.ros.formats import COMMANDS
from maxfollow_ros.ros.graph import ArmSettings, DemoSettings, arm_nodes, simulation_nodes
from maxfollow_ros.ros.interfaces import interface
from maxfollow_ros.ros.processes import running
from maxfollow_ros.sim.composuite.tasks import SHOWCASE

pytestmark = pytest.mark.usefixtures("interfaces")
BUNDLES = {name.split("-")[0]: SHARE / "models" / name for name in SHOWCASE}
GRIPPER, PARALLEL = (f"control_msgs/action/{kind}GripperCommand" for kind in ("", "Parallel"))


class Robot:
    """A driver that stays at `angles`, and records what it is sent."""

    def __init__(self, probe, arm):
        self.probe, self.node, self.arm, self.driver = probe, probe.node, arm, load_driver(arm)
        self.angles, self.stamp, self.goals = self.driver.home, 0, []
        self.pose, self.response = (self.driver.base_frame, BOX), GoalResponse.ACCEPT
        commands = self.driver.commands
        self.commands = probe.listen(interface(COMMANDS[commands.kind].type_name), commands.topic)
        self.diagnostics = probe.listen(DiagnosticArray, "/diagnostics")
        self._joints = self.node.create_publisher(JointState, self.driver.states.topics[0], 1)
        self._object = self.node.create_publisher(PoseStamped, "object_pose", 1)
        self.node.create_timer(0.02, self._publish)

    def _publish(self):
        self.stamp += 20_000_000
        names = [*self.driver.joints, self.driver.gripper.joint]
        report = JointReport(self.stamp, names, [*self.angles, self.driver.gripper.open], [])
        self._object.publish(messages.write_pose(PoseReport(self.stamp, *self.pose)))
        self._joints.publish(messages.write_joints(report))

    def offer_gripper(self, type_name):
        kind = interface(type_name)
        return ActionServer(
            self.node,
            kind,
            self.driver.gripper.action,
            lambda goal: goal.abort() or kind.Result(),
            goal_callback=lambda goal: self.goals.append(goal) or self.response,
        )

    def controller(self, **settings):
        bundle = BUNDLES[self.driver.model]
        patient = {"timeout": PATIENCE, "pose_lag": PATIENCE} | settings
        return running(*arm_nodes(ArmSettings(arm=self.arm, bundle=bundle, **patient)))

    def refuses(self, reason):
        """Waits until that is the only objection, then tries a start."""
        self.probe.until(lambda: reason in (found := self.field("objections")) and ";" not in found)
        answer = self.probe.call("controller/start")
        return not answer.success and reason in answer.message

    def field(self, name):
        statuses = [array.status[0] for array in self.diagnostics[-1:]]
        return messages.read_fields(statuses[0]).get(name, "none") if statuses else "none"

    def begin(self, service="start"):
        self.probe.until(lambda: self.probe.call(f"controller/{service}").success)
        self.probe.until(lambda: self.field("mode") in ("running", "homing"))

    def stops_for(self, reason):
        self.probe.until(lambda: self.field("mode") == "disarmed")
        status = self.diagnostics[-1].status[0]
        return status.level == status.ERROR and reason in status.message

    def set(self, name, value):
        change = Parameter(name, value=value).to_parameter_msg()
        return self.probe.call(
            "controller/set_parameters", SetParameters, parameters=[change]
        ).results[0]


def test_the_controller_finds_its_gripper_and_frames_and_stops_for_every_hazard(probe):
    robot = Robot(probe, "gen3")
    robot.pose, topic = ("camera", (0.6, -0.1, -1.06, 0, 0, 0, 1)), robot.driver.commands.topic
    estop = probe.node.create_publisher(Bool, "estop", messages.LATCHED)
    tf = probe.node.create_publisher(
        interface("tf2_msgs/msg/TFMessage"), "/tf_static", messages.LATCHED
    )
    gripper = robot.offer_gripper(PARALLEL)
    with robot.controller():
        assert robot.refuses("frame 'camera'")
        estop.publish(Bool(data=True))
        mount = TransformStamped(child_frame_id="camera")
        mount.header.frame_id, mount.transform.translation.z = "base_link", 1.0
        tf.publish(tf.msg_type(transforms=[mount]))
        assert robot.refuses("e-stop") and not robot.commands
        estop.publish(Bool(data=False))

        robot.begin()
        probe.until(lambda: len(robot.commands) > 5 and robot.goals)
        [goal], command = robot.goals, robot.commands[-1]
        assert list(goal.command.position) == pytest.approx([0.2353], abs=1e-4)
        assert messages.nanoseconds(command.header.stamp) == 0
        assert 0 < np.abs(robot.commands[1].points[0].velocities).max() < 0.041
        estop.publish(Bool(data=True))
        assert robot.stops_for("e-stop")
        estop.publish(Bool(data=False))

        robot.begin()
        rival = probe.node.create_publisher(JointTrajectory, topic, 1)
        assert robot.stops_for(f"a second publisher is on /{topic}: probe")
        probe.node.destroy_publisher(rival)

        robot.begin()
        rival = probe.node.create_publisher(Bool, "estop", 1)
        assert robot.stops_for("a second publisher is on /estop")
        probe.node.destroy_publisher(rival)

        robot.begin()
        gripper.destroy()
        assert robot.stops_for("gripper") and robot.refuses("no action server")
        gripper = robot.offer_gripper(GRIPPER)
        assert robot.refuses("restart the controller")


def test_it_homes_and_swaps_a_bundle_only_while_disarmed(probe, tmp_path):
    (tmp_path / "mine.yaml").write_text("model: iiwa\ncommands: {kind: position, topic: forward}")
    other = tmp_path / "other"
    other.mkdir()
    for path in BUNDLES["iiwa"].iterdir():
        (other / path.name).write_bytes(path.read_bytes())
    manifest = other / "bundle.yaml"
    manifest.write_text(manifest.read_text().replace(f"name: {SHOWCASE[0]}", "name: renamed"))
    robot = Robot(probe, str(tmp_path / "mine.yaml"))
    robot.angles, gripper = robot.angles + 0.15, robot.offer_gripper(GRIPPER)  # noqa: F841
    follow = lambda command: setattr(robot, "angles", command.data)  # noqa: E731
    probe.node.create_subscription(Float64MultiArray, "forward", follow, 1)
    with robot.controller():
        assert robot.refuses("from home")
        probe.until(lambda: probe.call("controller/home").success)
        probe.until(lambda: robot.diagnostics[-1].status[0].message == "at home")
        robot.begin()
        assert "stop it first" in robot.set("bundle", str(other)).reason
        probe.until(lambda: probe.call("controller/stop").message == "disarmed")
        assert "another arm" in robot.set("bundle", str(BUNDLES["gen3"])).reason
        assert "less than or equal to 1" in robot.set("speed", 2.0).reason
        assert "cannot change" in robot.set("allow_imports", True).reason
        assert robot.set("bundle", str(other)).successful
        manifest.write_text(manifest.read_text().replace("name: renamed", "name: untried"))
        assert robot.set("speed", 1.0).successful
        probe.until(lambda: (robot.field("task"), robot.field("speed")) == ("renamed", "1.0"))

        robot.response = GoalResponse.REJECT
        probe.until(lambda: probe.call("controller/home").success)
        probe.until(lambda: probe.call("controller/start").success)
        probe.until(lambda: "refused a goal" in robot.diagnostics[-1].status[0].message)
        assert robot.goals[0].command.max_effort == 20


@pytest.mark.parametrize(("arm", "number"), [("jaco", signal.SIGINT), ("panda", signal.SIGTERM)])
def test_a_signal_in_mid_motion_ends_with_a_command_to_stand_still(probe, capfd, arm, number):
    def speed(message):
        command = COMMANDS[robot.driver.commands.kind].read(message)
        return np.abs(command if arm == "jaco" else command.points[0].speeds).max()

    robot = Robot(probe, arm)
    gripper = robot.offer_gripper(robot.driver.stand_in.gripper_type)  # noqa: F841
    with robot.controller(speed=0.01) as process:  # too slow to use up the lead
        robot.begin()
        probe.until(lambda: robot.commands and speed(robot.commands[-1]) > 0.001)
        process.send_signal(number)
        probe.until(lambda: process.poll() is not None and speed(robot.commands[-1]) == 0)
    assert process.returncode == 0 and "Traceback" not in capfd.readouterr().err


def test_a_simulation_in_the_same_graph_does_not_start_a_real_arm(probe):
    robot = Robot(probe, "panda")
    gripper = robot.offer_gripper(GRIPPER)  # noqa: F841
    simulator, controller, conductor = simulation_nodes(DemoSettings(lock_step=True))
    with robot.controller():
        probe.until(lambda: robot.field("objections") == "")
        with running(simulator), running(conductor), running(controller):
            choices = probe.listen(String, "controller/choice")
            probe.until(lambda: len(choices) > 20)
            probe.until(lambda: "another node is also named /controller" in str(robot.diagnostics))
    assert not robot.commands and not robot.goals


def test_a_shadow_publishes_everything_but_commands(probe):
    robot, actions = Robot(probe, "panda"), probe.listen(Joy, "action")
    with robot.controller(shadow=True):
        robot.begin()
        probe.until(lambda: len(actions) > 3)
        assert any(actions[-1].axes)
        assert probe.node.count_publishers(robot.driver.commands.topic) == 0


def check(probe, arm):
    flags = ["--arm", arm, "--bundle", BUNDLES[arm], "--timeout", "9", "--pose-lag", "9", "--json"]
    with subprocess.Popen([MAXFOLLOW, "check", *flags], stdout=subprocess.PIPE) as process:
        probe.until(lambda: process.poll() is not None)
        problems = json.load(process.stdout)["problems"]
    assert process.returncode == bool(problems)
    return "\n".join(problems)


def test_check_names_every_problem_and_commands_nothing(probe):
    robot = Robot(probe, "iiwa")
    robot.angles, robot.pose = robot.angles + 0.2, ("camera", BOX)
    probe.node.create_publisher(JointTrajectory, robot.driver.commands.topic, 1)
    problems = check(probe, "iiwa")
    causes = ["/joint_states: it has no", "'camera'", "from home", "second publisher", "no action"]
    assert len(problems.splitlines()) == len(causes)
    assert all(cause in problems for cause in causes) and not robot.commands


@pytest.mark.parametrize("arm", ["jaco", "gen3"])
def test_the_stand_in_passes_the_check_and_moves_under_the_controller(probe, arm):
    settings = DemoSettings(bundle=BUNDLES[arm], as_hardware=True, speed=0.5)
    stand_in, controller, _ = simulation_nodes(settings)
    driver = load_driver(arm)
    states = probe.listen(JointState, driver.states.topics[0])
    with running(stand_in), running(controller):
        assert probe.call("simulator/reset").success and probe.call("controller/stop").success
        assert not check(probe, arm)
        probe.until(lambda: probe.call("controller/start").success)
        probe.until(lambda: np.abs(states[-1].position[:7] - driver.home).max() > 0.1)
    assert np.median([np.abs(state.velocity[:7]).max() for state in states[-10:]]) < 0.1
