"""The motion is the trained one, and no input takes a command outside the limits."""

import collections
import contextlib
import itertools
import math

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from ideal_arm import ARMS, EVERYWHERE, KINDS, IdealArm, driver_for, push

from maxfollow_ros.arm.kinematics import hand_pose
from maxfollow_ros.arm.motion import REST, Reference
from maxfollow_ros.errors import InputError
from maxfollow_ros.sim.hardware.controllers import CYCLE

ROUNDING = 1e-9
each_kind = pytest.mark.parametrize("kind", KINDS)


def hand_in_base(driver, angles):
    return np.subtract(hand_pose(driver.chain, np.array(angles))[0], driver.arm.mount.position)


def assert_smooth(path, driver):
    """Speeds and accelerations of a path that is sampled every cycle."""
    speeds = np.diff(path, axis=0) / CYCLE
    assert (np.abs(speeds) <= np.array(driver.limits.velocity) + ROUNDING).all()
    assert (
        np.abs(np.diff(speeds, axis=0)) / CYCLE <= np.add(driver.limits.acceleration, 1e-6)
    ).all()


@each_kind
def test_any_actions_move_the_joints_as_they_do_in_training(kind, simulator):
    actions = np.repeat(np.random.default_rng(0).uniform(-1, 1, (8, 8)), 5, axis=0)
    states, trained = simulator.reset([0]), []
    for action in actions:
        simulator.step(states, action[None])
        trained.append(states[0, :7].copy())
    arm, script = IdealArm(driver_for("iiwa", kind)).start(), iter(actions.tolist())
    arm.run(0.04)  # the first step is a period after the start
    path = arm.run(2.0, lambda reading: next(script))[4::5]
    assert np.abs(np.array(trained) - trained[0]).max() > 0.08
    errors = np.abs(path - arm.driver.home - (trained - arm.driver.arm.home)).max(axis=0)
    assert errors[:4].max() < 0.008 and errors.max() < 0.02  # dry friction slows the light wrist


@each_kind
@pytest.mark.parametrize("name", ARMS)
def test_a_held_action_turns_a_joint_steadily_at_the_trained_speed(name, kind):
    arm = IdealArm(driver_for(name, kind)).start()
    path = arm.run(2.05, push(0))[:, 0] - arm.driver.home[0]
    assert path[104] == pytest.approx(0.15, abs=0.01)
    assert np.diff(path[50:]) / CYCLE == pytest.approx(0.16, abs=0.005)


def test_the_default_speed_is_a_quarter_and_the_policy_sees_the_trained_one():
    arm = IdealArm(driver_for("panda"))
    del arm.supervisor.speed
    arm.start().run(1, push(0))
    assert arm.state[1][0] == pytest.approx(0.04, abs=0.001)
    assert arm.readings[-1][16] == pytest.approx(0.16, abs=0.004)


def test_actions_too_small_for_the_encoder_add_up():
    arm = IdealArm(driver_for("panda", "position")).start()
    arm.joints = lambda report: report._replace(positions=np.round(report.positions, 2).tolist())
    assert arm.run(5, push(0, 0.02))[-1, 0] == pytest.approx(5 * 0.16 * 0.02, rel=0.05)


@each_kind
@pytest.mark.parametrize("name", ARMS)
def test_a_flipped_action_and_a_stop_keep_to_the_acceleration_limit(name, kind):
    arm, signs = IdealArm(driver_for(name, kind)).start(), itertools.cycle([1] * 9 + [-1] * 7)
    arm.run(2, lambda reading: [next(signs)] * 7 + [0])
    arm.supervisor.stop("enough", arm.now)
    arm.run(1)
    assert_smooth(arm.path, arm.driver)
    assert arm.supervisor.mode == "disarmed" and not arm.state[1].any()


@pytest.mark.parametrize("output", [3.0, 50.0])
def test_an_unclipped_action_commands_what_one_does(output):
    arms = [IdealArm(driver_for("iiwa")).start() for _ in range(2)]
    assert (arms[0].run(1, push(2, output)) == arms[1].run(1, push(2))).all()


@each_kind
@pytest.mark.parametrize(("name", "joint", "limit"), [("iiwa", 5, 2.0944), ("gen3", 5, 2.09)])
@pytest.mark.parametrize("room", [0.01, 0.2])
def test_a_joint_stops_short_of_its_real_limit_and_can_leave_it(name, joint, limit, room, kind):
    driver = driver_for(name, kind, workspace=EVERYWHERE)
    angles = np.where(np.arange(7) == joint, limit - room, driver.home)
    arm = IdealArm(driver, angles).start_anywhere()
    assert limit - 0.025 < arm.run(3, push(joint, 50))[:, joint].max() < limit
    assert arm.run(1, push(joint, -1))[-1, joint] < limit - 0.1
    assert_smooth(arm.path, driver)


@each_kind
def test_the_hand_stops_at_the_floor_of_the_workspace_and_can_leave_it(kind):
    arm = IdealArm(driver := driver_for("panda", kind))
    arm.supervisor.start(arm.cell, 0.05, arm.now, floor=0.0)
    heights = [hand_in_base(driver, angles)[2] for angles in arm.run(4, push(1))]
    assert -0.001 < min(heights) < 0.005
    assert hand_in_base(driver, arm.run(1, push(1, -1))[-1])[2] > 0.05


@each_kind
def test_a_blocked_joint_is_commanded_no_farther_than_the_lead(kind):
    arm = IdealArm(driver_for("panda", kind, servo={"slack": [1] * 7})).start()
    arm.block()
    arm.run(0.5, push(0))
    pressing = arm.controller.setpoint(math.inf)[0][0]
    assert pressing == pytest.approx(arm.driver.limits.lead, abs=0.002)


@each_kind
@pytest.mark.parametrize("name", ARMS)
def test_after_a_kill_the_arm_rests_within_the_lead(name, kind):
    arm = IdealArm(driver_for(name, kind)).start()
    last_seen = arm.run(1, [1.0] * 8)[-1]
    at_rest = arm.run(1, supervised=False)[50:]
    assert np.ptp(at_rest, axis=0).max() == 0
    assert np.abs(at_rest[-1] - last_seen).max() <= arm.driver.limits.lead


@pytest.mark.parametrize("kind", ["trajectory", "position"])
@pytest.mark.parametrize("start", np.arange(3.1, 3.108, 0.002))  # a step's worth of phases
def test_a_joint_passes_pi_with_no_full_turn_and_no_alarm(kind, start):
    driver = driver_for("gen3", kind, workspace=EVERYWHERE)
    arm = IdealArm(driver, np.where(np.arange(7) == 2, start, driver.home)).start_anywhere()
    on_the_way = collections.deque([None] * 3)
    arm.joints = lambda report: on_the_way.append(report) or on_the_way.popleft()
    assert arm.run(1, push(2))[-1, 2] > 3.2
    assert arm.supervisor.mode == "running" and arm.readings[-1][2] > 3.2
    first, last = (
        command.points[0].positions if kind == "trajectory" else command
        for command in (arm.commands[0], arm.commands[-1])
    )
    assert first[2] > 3 > -3 > last[2]  # each in the turn that the driver reported
    assert_smooth(arm.path, driver)


def test_a_driver_whose_clock_is_ahead_accepts_the_commands():
    arm = IdealArm(driver_for("gen3"))
    arm.clock_ahead = 1.0
    assert arm.start().run(1, push(0))[-1, 0] > 0.1


def test_a_jaco_that_reports_at_ten_hertz_is_steered_at_twenty_and_streamed_at_a_hundred():
    arm = IdealArm(driver_for("jaco"))
    arm.joints = lambda report: report if arm.cycles % 10 == 0 else None
    path = arm.start().run(2, push(0))[:, 0]
    assert (len(arm.readings), len(arm.commands)) == (40, 200)
    assert np.diff(path[50:]) / CYCLE == pytest.approx(0.16, abs=0.005)
    assert np.diff([reading[0] for reading in arm.readings[10:]]) == pytest.approx(0.008, abs=0.002)


def test_a_velocity_driver_that_runs_slow_is_made_up_for():
    arm = IdealArm(driver_for("jaco", workspace=EVERYWHERE))
    arm.move = lambda speeds: IdealArm.move(arm, [0.85 * speed for speed in speeds])
    path = arm.start().run(8, push(0))[:, 0]
    assert path[-1] - path[-101] == pytest.approx(0.16, abs=0.005)


ANYTHING = st.floats() | st.sampled_from([-1.0, 1.0])
ACTIONS = st.lists(st.floats(-1, 1) | st.sampled_from([-1.0, 1.0]), min_size=7, max_size=7)


def cramped(name, kind=None):
    """Limits so near to home that a second of motion meets them."""
    driver = driver_for(name)
    position = {n + 1: (home - 0.1, home + 0.07) for n, home in enumerate(driver.home)}
    hand = hand_in_base(driver, driver.home)
    box = [(hand - 0.04).tolist(), (hand + 0.04).tolist()]
    return driver_for(name, kind, position=position, workspace=box, velocity=[0.12] + [1] * 6)


def assert_within_bounds(path, driver):
    low, high = np.transpose(driver.ranges)
    assert (low <= path).all() and (path <= high).all()
    hands = np.array([hand_in_base(driver, angles) for angles in path[::3]])
    assert (np.abs(hands - np.clip(hands, *driver.limits.workspace)) < 0.001).all()


@settings(max_examples=150)
@given(
    st.sampled_from(ARMS),
    st.lists(
        st.tuples(ACTIONS, st.integers(1, 12), st.integers(1, 15), st.floats(-0.1, 0.1)),
        min_size=1,
        max_size=8,
    ),
)
def test_no_actions_timing_or_measurements_take_the_reference_outside_its_limits(name, spells):
    driver = cramped(name)
    reference, path = Reference(driver, 0.05, driver.home), []
    for action, steps, cycles, error in spells:
        for _ in range(steps):
            now, before = len(path) * CYCLE, reference.plan.rows[REST]
            measured = reference.plan.at(now)[0] + error
            reference.steer(3 * np.array(action), measured, now)
            leads = np.abs(reference.plan.rows[REST] - measured)
            allowed = np.maximum(np.abs(before - measured), driver.limits.lead)
            assert (leads <= allowed + ROUNDING).all()
            path += [reference.plan.at(now + n * CYCLE)[0] for n in range(cycles)]
    now = len(path) * CYCLE
    reference.brake(now)
    path += [reference.plan.at(now + n * CYCLE)[0] for n in range(50)]
    assert_smooth(path, driver)
    assert_within_bounds(np.array(path), driver)
    assert (path[-1] == path[-10]).all()


EVENTS = st.one_of(
    st.tuples(st.just("act"), ACTIONS.map(lambda action: [*action, 0.0])),
    st.tuples(st.just("act"), st.lists(ANYTHING, min_size=8, max_size=8)),
    st.tuples(st.sampled_from(["positions", "speeds"]), ANYTHING),
    st.tuples(st.sampled_from(["silence", "start", "home", "stop"]), st.none()),
)


@settings(max_examples=150, phases=[Phase.generate])  # shrinking an episode takes minutes
@given(st.sampled_from(ARMS), st.sampled_from(KINDS), st.lists(EVENTS, min_size=1, max_size=10))
def test_no_sequence_of_inputs_takes_a_command_outside_the_limits(name, kind, events):
    arm, action = IdealArm(cramped(name, kind)).start_anywhere(), [1.0] * 8
    for event, value in events:
        arm.joints = lambda report: report
        if event == "act":
            action = value
        elif event in ("positions", "speeds"):
            arm.joints = lambda report, bad={event: [value] * 8}: report._replace(**bad)
        elif event == "silence":
            arm.joints = lambda report: None
        else:  # nothing can tell a false position from a true one before the arm has moved
            arm.run(0.1, action)
        with contextlib.suppress(InputError):
            {
                "start": arm.start_anywhere,
                "home": lambda: arm.supervisor.home(arm.now),
                "stop": lambda: arm.supervisor.stop("on request", arm.now),
            }.get(event, tuple)()
        arm.run(0.6, action)
    assert_smooth(arm.path, arm.driver)
    assert_within_bounds(np.array(arm.path), arm.driver)
