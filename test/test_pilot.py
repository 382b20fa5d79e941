import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from maxfollow_ros.arm.profile import load_arm
from maxfollow_ros.arm.readings import JointReport, ObjectReport, ReadingBuilder
from maxfollow_ros.ensemble.pilot import Pilot

MILLISECOND = 10**6
ARM = load_arm("iiwa")
JOINTS = JointReport(0, ARM.joint_names, [*ARM.home, 0.02, -0.02], np.linspace(0, 0.1, 9).tolist())
ITEM = ObjectReport(0, "world", (0.1, -0.2, 0.85, 0, 0, 0.6, 0.8))


@pytest.fixture
def pilot(ensemble):
    pilot = Pilot(ensemble, timeout=0.25, pose_lag=0.1)
    pilot.start(now=0)
    return pilot


def feed(pilot, milliseconds, joints=JOINTS, item=ITEM):
    stamp = milliseconds * MILLISECOND
    pilot.hear(joints._replace(stamp=stamp))
    pilot.hear(item._replace(stamp=stamp))
    return pilot.decide(now=milliseconds / 1000)


@given(
    st.sampled_from(["iiwa", "jaco", "gen3", "panda"]),
    st.permutations(range(9)),
    st.lists(st.integers(-2, 2), min_size=7, max_size=7),
    st.sampled_from([1, -1]),
)
def test_order_wrapping_and_quaternion_sign_do_not_change_a_reading(name, order, turns, sign):
    arm = load_arm(name)
    clean = JOINTS._replace(names=arm.joint_names, positions=[*arm.home, 0.02, -0.02])
    wrapped = np.add(clean.positions, math.tau * np.array([*turns, 0, 0]))
    names, positions, speeds = (
        np.take(column, order).tolist() for column in (clean.names, wrapped, clean.speeds)
    )
    messy = JointReport(0, ["pan", *names], [math.nan, *positions], [math.nan, *speeds])
    flipped = ITEM._replace(pose=(*ITEM.pose[:3], *(sign * np.array(ITEM.pose[3:]))))
    assert ReadingBuilder(arm)(messy, flipped) == pytest.approx(ReadingBuilder(arm)(clean, ITEM))


def test_a_joint_that_turns_past_pi_is_followed():
    arm = load_arm("gen3")
    build = ReadingBuilder(arm)
    for angle in np.arange(0, 7, 0.5):
        positions = [math.remainder(angle, math.tau), *arm.home[1:], 0, 0]
        assert build(JOINTS._replace(names=arm.joint_names, positions=positions), ITEM)[
            0
        ] == pytest.approx(angle)


def test_nothing_is_decided_before_a_start(ensemble):
    assert feed(Pilot(ensemble, timeout=0.25, pose_lag=0.1), 0) is None


@pytest.mark.parametrize("interval", [1, 33, 40, 47, 50])
def test_states_at_any_rate_from_twenty_a_second_give_twenty_steps_a_second(pilot, interval):
    assert sum(feed(pilot, time) is not None for time in range(0, 5000, interval)) in (100, 101)


def test_other_devices_joints_are_ignored_and_another_arm_is_named(pilot):
    panda = JOINTS._replace(names=load_arm("panda").joint_names)
    assert feed(pilot, 0, panda) is None and pilot.running
    assert feed(pilot, 300, panda) is None and "another arm" in pilot.reason


def test_a_jump_in_the_stamps_stops_it(pilot):
    assert feed(pilot, 0)
    for report in (JOINTS, ITEM):
        pilot.hear(report._replace(stamp=60_000 * MILLISECOND))
    assert pilot.decide(now=0.05) is None and "jumped" in pilot.reason


def test_it_stops_at_the_horizon(pilot):
    assert sum(feed(pilot, 50 * step) is not None for step in range(510)) == 500
    assert (pilot.running, pilot.faulted) == (False, False)


def test_a_frozen_stamp_is_stale_and_the_stop_latches(pilot):
    assert feed(pilot, 0)
    assert pilot.decide(now=0.2) is None and pilot.running
    assert pilot.decide(now=0.3) is None and "no new joint state" in pilot.reason
    assert feed(pilot, 350) is None and pilot.faulted


def test_an_old_pose_is_never_acted_on(pilot):
    pilot.hear(JOINTS._replace(stamp=101 * MILLISECOND))
    pilot.hear(ITEM)
    assert pilot.decide(now=0.1) is None
    assert pilot.decide(now=0.3) is None and "no object pose" in pilot.reason


@pytest.mark.parametrize(
    ("joints", "item", "reason"),
    [
        (JOINTS._replace(speeds=[math.nan] * 9), ITEM, "NaN"),
        (JOINTS._replace(speeds=[]), ITEM, "lacks a position or a velocity"),
        (JOINTS._replace(names=["pan", *JOINTS.names[1:]]), ITEM, "has no lbr_A1"),
        (JOINTS, ITEM._replace(pose=(math.inf, 0, 0, 0, 0, 0, 1)), "infinity"),
        (JOINTS, ITEM._replace(pose=(1e300, 0, 0, 0, 0, 0, 1)), "networks gave NaN"),
        (JOINTS, ITEM._replace(pose=(0,) * 7), "unit quaternion"),
        (JOINTS, ITEM._replace(frame="camera"), "frame 'camera'"),
    ],
)
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_bad_input_stops_it_with_the_reason(pilot, joints, item, reason):
    assert feed(pilot, 0, joints, item) is None
    assert pilot.faulted and reason in pilot.reason
