"""The nodes as processes, over real rclpy on loopback."""

import contextlib
import math
import subprocess
import sys

import pytest
from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import PoseStamped
from lifecycle_msgs.msg import Transition
from probing import PATIENCE
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import JointState, Joy
from std_msgs.msg import Float32MultiArray, String
from std_srvs.srv import Trigger
from support import score_offline
from test_pilot import ITEM, JOINTS

from maxfollow_ros.ensemble.bundle import load_bundle
from maxfollow_ros.files import SHARE
from maxfollow_ros.ros import messages, processes
from maxfollow_ros.ros.graph import NodeSpec, SimulationSettings, simulation_nodes
from maxfollow_ros.ros.processes import running
from maxfollow_ros.sim.composuite.tasks import SHOWCASE


def act_as_robot(probe):
    """Publish states at 20 Hz. The dictionary that is returned holds what is sent."""
    sent = {"joints": JOINTS, "stamp": 0, "advance": 50_000_000}
    joints = probe.node.create_publisher(JointState, "joint_states", 1)
    item = probe.node.create_publisher(PoseStamped, "object_pose", 1)

    def publish():
        sent["stamp"] += sent["advance"]
        item.publish(messages.write_pose(ITEM._replace(stamp=sent["stamp"])))
        joints.publish(messages.write_joints(sent["joints"]._replace(stamp=sent["stamp"])))

    probe.node.create_timer(0.05, publish)
    return sent


def moving(actions):
    return bool(actions) and any(actions[-1].axes)


def test_the_controller_moves_only_between_a_start_and_any_kind_of_stop(probe, shipped, ensemble):
    actions = probe.listen(Joy, "action")
    values = probe.listen(Float32MultiArray, "controller/values")
    choices = probe.listen(String, "controller/choice")
    statuses = probe.listen(DiagnosticStatus, "controller/status", messages.LATCHED)
    robot = act_as_robot(probe)
    settings = {"bundle": str(shipped), "auto_activate": False, "timeout": 2.0}
    with running(NodeSpec("controller", settings)) as process:
        assert not probe.call("controller/start").success
        assert probe.transition(Transition.TRANSITION_CONFIGURE)
        assert not probe.call("controller/start").success
        assert probe.transition(Transition.TRANSITION_ACTIVATE)
        assert not actions

        stops = {
            "on request": lambda: probe.call("controller/stop"),
            "NaN": lambda: robot.update(joints=JOINTS._replace(positions=[math.nan] * 9)),
            "stale": lambda: robot.update(advance=0),
            "deactivated": lambda: probe.transition(Transition.TRANSITION_DEACTIVATE),
            "shutting down": process.terminate,
        }
        for reason, stop in stops.items():
            robot.update(joints=JOINTS, advance=50_000_000)
            probe.until(lambda since=robot["stamp"]: robot["stamp"] > since)
            if reason == "shutting down":
                assert probe.transition(Transition.TRANSITION_ACTIVATE)
            assert probe.call("controller/start").success
            probe.until(lambda: moving(actions))
            stop()
            probe.until(lambda why=reason: not moving(actions) and why in statuses[-1].message)
        assert process.wait(PATIENCE) == 0
    assert choices[0].data == ensemble.constituents.names[values[0].data.index(max(values[0].data))]


def test_the_simulator_keeps_time_waits_for_actions_and_resets(probe):
    clock, states = probe.listen(Clock, "/clock"), probe.listen(JointState, "joint_states")
    actions = probe.node.create_publisher(Joy, "action", 1)
    with running(NodeSpec("simulator", {"task": SHOWCASE[0], "seed": 5})):
        probe.until(lambda: len(states) > 3 and len(clock) > 3 and actions.get_subscription_count())
        assert (
            messages.nanoseconds(clock[-1].clock) - messages.nanoseconds(clock[-2].clock)
            == 50_000_000
        )
        assert states[-1].position == states[0].position
        probe.until(
            lambda: actions.publish(Joy(axes=[1.0] + [0.0] * 7)) or states[-1].position[0] > 0.02
        )
        probe.until(lambda: abs(states[-1].velocity[0]) < 1e-3)  # the last action has lapsed
        assert [probe.call("simulator/reset").message for _ in range(2)] == ["seed 5", "seed 6"]
        probe.until(lambda: states[-1].position == states[0].position)


def test_a_conductor_neither_takes_an_old_outcome_nor_waits_for_a_stopped_controller(probe):
    simulator, controller, _ = simulation_nodes(SimulationSettings(lock_step=True))
    command = [sys.executable, "-m", "maxfollow_ros.ros.conductor"]
    with running(simulator), running(controller):
        first = subprocess.run(
            command, capture_output=True, text=True, timeout=PATIENCE, check=True
        )
        assert "  success" in first.stderr
        stop = probe.node.create_client(Trigger, "controller/stop")
        assert stop.wait_for_service(PATIENCE)
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as second:
            assert any("leading" in line for line in second.stderr)
            stop.call_async(Trigger.Request())
            assert (
                "the controller stopped: stopped on request"
                in second.communicate(timeout=PATIENCE)[1]
            )


def test_the_trainer_saves_a_bundle(probe, tmp_path):
    settings = {
        "task": SHOWCASE[0],
        "out": str(tmp_path / "1: é"),
        "policy": ["reach", "lift"],
        "steps": 4000,
    }
    with running(NodeSpec("trainer", settings)) as process:
        assert process.wait(PATIENCE) == 0
    assert load_bundle(settings["out"]).ensemble.constituents.names == ["reach", "lift"]


def test_the_trainer_reports_progress_and_can_be_cancelled(probe, tmp_path):
    progress = probe.listen(DiagnosticStatus, "trainer/progress", messages.LATCHED)
    with running(
        NodeSpec("trainer", {"task": SHOWCASE[0], "out": str(tmp_path / "out")})
    ) as process:
        probe.until(lambda: progress and int(messages.read_fields(progress[-1])["steps"]) > 0)
        assert probe.call("trainer/cancel").success
        probe.until(lambda: progress[-1].message == "cancelled")
        assert process.wait(PATIENCE) == 0
    assert not list(tmp_path.rglob("bundle.yaml"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            f"simulator:\n  ros__parameters: {{task: {SHOWCASE[0]}, lockstep: true}}",
            "unknown key 'lockstep'",
        ),
        ("simulator:\n  ros__parameters: {", "Couldn't parse params file"),
    ],
)
def test_a_bad_parameter_file_is_refused(probe, tmp_path, text, message):
    (tmp_path / "params.yaml").write_text(text)
    arguments = ["--ros-args", "--params-file", "params.yaml"]
    command = [sys.executable, "-m", "maxfollow_ros.ros.simulator", *arguments]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=PATIENCE)
    assert result.returncode == 1 and message in result.stderr and "Traceback" not in result.stderr


def test_two_namespaces_do_not_disturb_each_other(probe, monkeypatch):
    tasks, outcomes = {"left": SHOWCASE[0], "right": SHOWCASE[3]}, {}
    plain = processes.ros_arguments
    with contextlib.ExitStack() as stack:
        for name, task in tasks.items():
            remap = ["-r", f"__ns:=/{name}"]
            monkeypatch.setattr(processes, "ros_arguments", lambda node, r=remap: plain(node) + r)
            for node in simulation_nodes(SimulationSettings(task=task, lock_step=True, episodes=0)):
                stack.enter_context(running(node))
            outcomes[name] = probe.listen(
                DiagnosticStatus, f"{name}/simulator/episode", messages.LATCHED
            )
        for name in tasks:
            assert probe.call(f"{name}/controller/stop").success  # both are up before either starts
        assert all(probe.call(f"{name}/controller/start").success for name in tasks)
        probe.until(lambda: all(outcomes.values()))
    for name, task in tasks.items():
        earned = float(messages.read_fields(outcomes[name][0])["return"])
        assert earned == pytest.approx(score_offline(SHARE / "models" / task, [0]).mean_return)
