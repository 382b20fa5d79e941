"""A real arm's supervisor: when it starts, why it stops, and what it makes of its inputs."""

import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from ideal_arm import ARMS, BOX, KINDS, IdealArm, driver_for, push
from scipy.spatial.transform import Rotation

from maxfollow_ros.arm.driver import load_driver
from maxfollow_ros.arm.frames import BadReadingError, Frames
from maxfollow_ros.arm.gripper import Grip, left_finger
from maxfollow_ros.arm.kinematics import hand_pose
from maxfollow_ros.arm.pace import Pace
from maxfollow_ros.arm.readings import PoseReport, Track
from maxfollow_ros.errors import InputError
from maxfollow_ros.sim.hardware.controllers import make_controller

NAN = math.nan
IN_CELL = (0.1, -0.2, 0.852, *BOX[3:])
CAMERA = (0.9, 0.3, 0.8, *Rotation.from_rotvec([2.0, 1.0, -0.5]).as_quat())  # in the base frame


@pytest.fixture
def arm():
    return IdealArm(driver_for("panda"))


def seen_from(frame, pose):
    back = Rotation.from_quat(frame[3:]).inv()
    turn = back * Rotation.from_quat(pose[3:])
    return (*back.apply(np.subtract(pose[:3], frame[:3])), *turn.as_quat())


@pytest.mark.parametrize("kind", KINDS)
def test_nothing_is_sent_before_a_start_or_after_a_stop(kind):
    arm = IdealArm(driver_for("gen3", kind))
    arm.run(1, push(0, grip=1))
    assert not (arm.commands or arm.goals or arm.readings)
    arm.start().run(1, push(0))
    arm.supervisor.stop("enough", arm.now)
    with pytest.raises(InputError, match="the arm is stopping"):
        arm.start()
    arm.run(0.5)
    sent = len(arm.commands)
    arm.run(1, push(0, grip=1))
    assert len(arm.commands) == sent and not arm.goals


FAULTS = {
    "no new joint state for panda_joint1": ("joints", lambda report: None),
    "stale input": ("joints", lambda report: report._replace(stamp=7)),
    "for panda_finger_joint1": (
        "joints",
        lambda report: report._replace(names=[*report[1][:7], ""]),
    ),
    "NaN or infinite": ("joints", lambda report: report._replace(positions=[NAN] * 8)),
    "is missing": ("joints", lambda report: report._replace(positions=[])),
    "tracking error: panda_joint1": (
        "joints",
        lambda report: report._replace(positions=[-0.1, *report.positions[1:]]),
    ),
    "a speed beyond": ("joints", lambda report: report._replace(speeds=[2.5] * 8)),
    "no new object pose": ("pose", lambda report: None),
    "apart": ("pose", lambda report: report._replace(stamp=report.stamp + 10**9)),
    "pose holds NaN": ("pose", lambda report: report._replace(pose=(math.inf, *BOX[1:]))),
    "unit quaternion": ("pose", lambda report: report._replace(pose=(0,) * 7)),
    "frame 'world'": ("pose", lambda report: report._replace(frame="world")),
}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("reason", FAULTS)
def test_bad_input_stops_the_arm_and_the_stop_latches(reason, kind):
    arm = IdealArm(driver_for("panda", kind)).start()
    before = arm.run(0.5, push(0))[-1, 0]
    setattr(arm, *FAULTS[reason])
    arm.run(0.5, push(0))
    arm.joints = arm.pose = lambda report: report
    path = arm.run(1, push(0))[:, 0]
    assert arm.supervisor.faulted and reason in arm.supervisor.reason
    assert np.ptp(path) == 0 and path[-1] - before < 0.06
    assert np.isfinite(arm.readings).all()


@pytest.mark.parametrize("servo", [{}, {"slack": [1] * 7}])
def test_joints_that_repeat_under_fresh_stamps_are_frozen(servo):
    arm, rng = IdealArm(driver_for("panda", servo=servo)).start(), np.random.default_rng(0)
    arm.joints = lambda report: report._replace(positions=report.positions + rng.normal(0, 1e-6, 8))
    arm.run(2)
    assert arm.supervisor.mode == "running"  # standing still on purpose is no fault
    arm.block()
    arm.run(1.5, push(0))
    assert "frozen input" in arm.supervisor.reason


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("pause", "mode"), [(0.2, "running"), (2.0, "disarmed")])
def test_a_stalled_process_resumes_without_a_jump_or_if_long_not_at_all(kind, pause, mode):
    arm = IdealArm(driver_for("panda", kind)).start()
    arm.run(1, push(0))
    arm.run(pause, supervised=False)
    arm.run(1, push(0))
    assert np.abs(np.diff(arm.path, axis=0)).max() / 0.01 < 0.301
    assert arm.supervisor.mode == mode and ("stalled" in arm.supervisor.reason) == (pause > 1)


def test_an_action_that_is_not_a_number_stops_the_arm(arm):
    assert np.ptp(arm.start().run(1, push(0, NAN)), axis=0).max() == 0
    assert "policy gave NaN" in arm.supervisor.reason


def test_a_hazard_stops_the_arm_and_forbids_a_start_until_it_has_gone(arm):
    arm.start().run(0.3, push(0))
    arm.supervisor.flag("estop", ["the e-stop is pressed"], arm.now)
    arm.run(0.5, push(0))
    for begin in (arm.start, lambda: arm.supervisor.home(arm.now)):
        with pytest.raises(InputError, match="e-stop"):
            begin()
    arm.supervisor.flag("estop", [], arm.now)
    assert np.ptp(arm.run(0.5, push(0))[:, 0]) == 0 and arm.supervisor.faulted
    assert np.ptp(arm.start().run(0.5, push(0))[:, 0]) > 0


@pytest.mark.parametrize(
    ("change", "reason"),
    [({"speeds": [0.2] * 8}, "is moving"), ({"positions": [0.0] * 8}, "joint4 is outside")],
)
def test_an_arm_that_moves_or_reports_placeholder_zeros_is_not_homed(arm, change, reason):
    arm.joints = lambda report: report._replace(**change)
    arm.run(0.1)
    with pytest.raises(InputError, match=reason):
        arm.supervisor.home(arm.now)


@pytest.mark.parametrize("name", ARMS)
def test_far_from_home_it_only_homes_slowly_and_needs_no_object(name):
    driver = driver_for(name)
    arm = IdealArm(driver, driver.home + [0.3, -0.2, 0.1, 0.1, 0, -0.5, 0.4])
    with pytest.raises(InputError, match=r"6 is 0\.50 rad from home"):
        arm.start()
    arm.pose = lambda report: None
    arm.supervisor.home(arm.now)
    path = arm.run(8)
    assert (arm.supervisor.reason, arm.supervisor.faulted) == ("at home", False)
    assert path[-1] == pytest.approx(driver.home, abs=0.01)
    assert np.abs(np.diff(path, axis=0)).max() / 0.01 < 0.1
    assert not (arm.goals or arm.readings)


def test_homing_that_cannot_arrive_gives_up():
    driver = driver_for("panda", workspace=[[0, 0.05, -1], [1, 1, 1]])
    arm = IdealArm(driver, driver.home + push(0, 0.3)[:7])
    arm.supervisor.home(arm.now)
    arm.run(10)
    assert "homing is blocked" in arm.supervisor.reason


@pytest.mark.parametrize("kind", KINDS)
def test_a_rehearsal_changes_no_command(kind):
    plain, rehearsed = (IdealArm(driver_for("gen3", kind)).start() for _ in range(2))
    plain.run(1, push(0))
    rehearsed.run(1, lambda reading: rehearsed.supervisor.rehearse() or push(0))
    assert rehearsed.commands == plain.commands != []


def test_a_shadow_steps_anywhere_and_never_homes():
    arm = IdealArm(driver_for("gen3"), np.ones(7), shadow=True)
    with pytest.raises(InputError, match="shadow"):
        arm.supervisor.home(arm.now)
    arm.start().run(2, push(0, grip=1))
    assert len(arm.readings) == 40 and not (arm.commands or arm.goals)


@given(
    st.sampled_from(ARMS),
    st.permutations(range(8)),
    st.lists(st.integers(-2, 2), min_size=7, max_size=7),
    st.sampled_from([1, -1]),
)
def test_order_splitting_wrapping_and_sign_do_not_change_a_reading(name, order, turns, sign):
    clean, messy = IdealArm(driver_for(name)), IdealArm(driver_for(name))
    halves = itertools.cycle([order[:3], order[3:]])

    def mess_up(report):
        half, wrapped = next(halves), np.add(report.positions, math.tau * np.array([*turns, 0]))
        names, positions = (np.take(column, half).tolist() for column in (report.names, wrapped))
        return report._replace(names=["pan", *names], positions=[NAN, *positions], speeds=[])

    messy.joints = mess_up
    messy.pose = lambda report: report._replace(pose=(*BOX[:3], *(sign * np.array(BOX[3:]))))
    for arm in (clean, messy):
        arm.run(0.1)
        arm.start().run(0.07)
    assert messy.readings[0] == pytest.approx(clean.readings[0])


@pytest.mark.parametrize("speeds", [[], [NAN] * 8])
def test_missing_speeds_come_from_the_positions(arm, speeds):
    arm.joints = lambda report: report._replace(speeds=speeds)
    arm.start().run(1, push(0))
    assert arm.readings[-1][16:] == pytest.approx([0.16] + [0] * 8, abs=0.002)


def test_a_pose_gives_the_same_reading_in_any_known_frame(tmp_path):
    (tmp_path / "mine.yaml").write_text(
        "model: panda\nframes:\n  table: {parent: panda_link0, position: [0.5, 0, -0.1]}"
    )
    arm = IdealArm(load_driver(str(tmp_path / "mine.yaml"))).start()
    frames = arm.supervisor.senses.frames
    frames.place("panda_link0", "world", (1, 2, 3, 0, 0, 1, 0))
    frames.place("/camera", "panda_link0", CAMERA)
    poses = {
        "panda_link0": BOX,
        "maxfollow_cell": IN_CELL,
        "table": (0.1, -0.1, 0.04, *BOX[3:]),
        "camera": seen_from(CAMERA, BOX),
        "world": (0.4, 2.1, 2.94, 0, 0, 0.8, -0.6),
    }
    for frame, pose in poses.items():
        arm.pose = lambda report, new=(frame, pose): PoseReport(report.stamp, *new)
        arm.run(0.1)
        assert arm.supervisor.mode == "running"
        assert arm.readings[-1][9:16] == pytest.approx(IN_CELL)


@pytest.mark.parametrize(
    "links",
    [
        [("camera", "panda_link0", CAMERA, 0.1)],
        [("camera", "panda_link0", (NAN,) * 7)],
        [("camera", "mast", CAMERA), ("mast", "camera", CAMERA)],
    ],
)
def test_an_expired_a_broken_or_a_circular_transform_joins_nothing(arm, links):
    for link in links:
        arm.supervisor.senses.frames.place(*link)
    arm.pose = lambda report: report._replace(frame="camera")
    arm.run(0.1)
    with pytest.raises(InputError, match=r"frame 'camera'.* panda_link0"):
        arm.start()


def test_a_reported_goal_is_used_unless_it_is_far_from_the_trained_one(arm):
    def start_with_goal(x):
        report = PoseReport(0, "panda_link0", (x, 0.3, -0.112, 0, 0, 0, -1))
        arm.supervisor.senses.hear_pose("goal", report, arm.now)
        return arm.supervisor.start(arm.cell, 0.05, arm.now)

    with pytest.raises(InputError, match=r"the goal is 0\.20 m from where"):
        start_with_goal(0.8)
    assert start_with_goal(0.62).goal.as_array() == pytest.approx([0.12, 0.2, 0.8, 0, 0, 0, 1])


def test_an_object_or_a_goal_out_of_reach_forbids_a_start():
    arm = IdealArm(driver_for("panda", workspace=[[0, -1, -1], [1, 0.2, 1]]))
    arm.pose = lambda report: report._replace(pose=(600, -100, -60, *BOX[3:]))  # in millimetres
    arm.run(0.1)
    with pytest.raises(InputError, match=r"object is outside.* 600\.00.*goal is outside"):
        arm.start()


def test_a_profile_changes_only_the_keys_that_it_gives(tmp_path):
    (tmp_path / "mine.yaml").write_text("Model: Gen3\ngripper:\nlimits:\n  Lead: 0.02")
    assert load_driver(str(tmp_path / "mine.yaml")) == driver_for("gen3", lead=0.02)


def test_the_jacos_grip_point_is_its_makers_end_effector():
    driver = load_driver("jaco")
    position = np.subtract(hand_pose(driver.chain, driver.arm.home)[0], driver.arm.mount.position)
    assert position == pytest.approx([0.3971, -0.0179, 0.1128], abs=2e-4)


@pytest.mark.parametrize(
    ("name", "at_four_centimetres", "goals"),
    [("panda", 0.02, [0.03, 0]), ("gen3", 0.4235, [0.2353, 0.8]), ("jaco", 1.0769, [4468, 6799])],
)
def test_real_fingers_are_mapped_by_their_gap(name, at_four_centimetres, goals):
    fingers, joint, sent = load_driver(name).gripper, Track("finger", None), []
    for position, trained in [(fingers.shut, -0.0115), (at_four_centimetres, 0.0015)]:
        joint.position, joint.speed = position, (fingers.open - fingers.shut) / fingers.stroke
        assert left_finger(fingers, joint) == pytest.approx(
            (trained, 0.5 * (trained > 0)), abs=1e-5
        )
    grip = Grip(fingers, sent.append)
    for action in (0, -1, -0.2, 0, 0.3, 1, 0):
        grip.follow(action, 0)
        grip.answered()
    assert sent == pytest.approx(goals, rel=1e-3)


def test_a_slow_gripper_gets_one_goal_at_a_time_and_never_holds_the_arm_up(arm):
    signs = itertools.cycle([1, -1])
    arm.start()
    for seconds in range(1, 4):
        arm.run(1, lambda reading: push(0, 0.1, next(signs)))
        assert (len(arm.goals), len(arm.commands)) == (seconds, 20 * seconds)
        arm.supervisor.grip.answered()
    arm.run(5.5, push(0, 0.1, 1 if arm.goals[-1] else -1))
    assert "gripper has not answered" in arm.supervisor.reason


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("limits: {lead: 0.02}", "has no key 'model'"),
        ("model: ur5", "unknown arm 'ur5'"),
        ("model: gen3\ngriper: {}", "unknown key 'griper'"),
        ("model: gen3\njoints: [a, b]", "joints: .* at least 7"),
        ("model: gen3\njoints: [a, b, c, d, e, f, a]", "same name"),
        ("model: jaco\ncommands: {rate: 200}", "rate of 100"),
        ("model: gen3\ngripper: {shut: 0}", "same position"),
        ("model: gen3\ngripper: {stroke: 85}", "gripper.stroke"),
        ("model: gen3\ncommands: {topic: my arm}", "commands.topic"),
        ("model: gen3\nservo: {lag: 60}", "servo.lag"),
        ("model: gen3\nlimits: {position: {2: [1, -1]}}", "lower bound first"),
        ("model: gen3\nlimits: {position: {2: [-128, 128]}}", "limits.position.2"),
        ("model: gen3\nlimits: {position: {2: [-1, 0]}}", "joint_2 cannot reach its home"),
        (
            "model: gen3\nframes: {a: {parent: b, position: [0, 0, 0], orientation: [0, 0, 0, 0]}}",
            "unit",
        ),
    ],
)
def test_a_bad_profile_gets_a_message(tmp_path, text, message):
    (tmp_path / "mine.yaml").write_text(text)
    with pytest.raises(InputError, match=message):
        load_driver(str(tmp_path / "mine.yaml"))


@pytest.mark.parametrize(("interval", "fresh"), [(1, 1), (10, 1), (33, 0), (50, 1), (100, 0.5)])
def test_states_at_any_rate_and_phase_give_twenty_steps_a_second_on_fresh_ones(interval, fresh):
    pace, heard, ages = Pace(0.05, timeout=0.25, heard=-0.017), 0.0, []
    for millisecond in range(30_000):
        now, arrives, timer_fires = (
            millisecond / 1000,
            millisecond % interval == 0,
            millisecond % 10 == 9,
        )
        heard = now if arrives else heard
        if (arrives or timer_fires) and pace.takes_step(heard, now):
            ages.append(now - heard)
    assert len(ages) == pytest.approx(600, abs=1 if fresh else 12)
    assert np.mean(np.equal(ages[-500:], 0)) >= fresh


@pytest.mark.parametrize("kind", KINDS)
def test_an_arm_that_was_moved_during_a_stall_is_not_pulled_back(kind):
    arm = IdealArm(driver_for("iiwa", kind)).start()
    arm.run(1, push(0, 0.3))
    arm.run(2, supervised=False)
    arm.state = arm.state[0] + np.eye(7)[0] * 0.8, np.zeros(7)
    arm.controller, sent = make_controller(arm.driver, arm.state[0]), len(arm.commands)
    arm.run(1)
    assert (arm.supervisor.mode, arm.supervisor.faulted) == ("disarmed", True)
    assert len(arm.commands) == sent


def test_a_tracking_error_sends_no_trajectory_from_where_the_arm_is():
    arm = IdealArm(driver_for("panda")).start()
    arm.run(1, push(0))
    arm.joints = lambda report: report._replace(positions=np.add(report.positions, 0.3).tolist())
    sent = len(arm.commands)
    arm.run(1, push(0))
    assert "tracking error" in arm.supervisor.reason and len(arm.commands) == sent


def test_tf2_cannot_move_a_frame_that_the_profile_places():
    frames, here, origin = Frames("base"), (0.1, 0.05, 0, 0, 0, 0, 1), (0, 0, 0, 0, 0, 0, 1)
    frames.pin("world", "base", here)
    frames.place("world", "base", origin)
    frames.place("base", "world", (-0.1, -0.05, 0, 0, 0, 0, 1))
    assert frames.to_cell("world", origin, 0)[0] == pytest.approx(here[:3])
    frames.place("base", "world", origin)
    with pytest.raises(BadReadingError, match="tf2 and the profile disagree"):
        frames.to_cell("world", origin, 0)
