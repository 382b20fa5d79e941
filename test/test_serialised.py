"""Joint states and trajectories, as bytes, mean what they do to rclpy."""

import struct

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rclpy.serialization import deserialize_message, serialize_message
from trajectory_msgs.msg import JointTrajectory

from maxfollow_ros.arm.commands import Point, Trajectory
from maxfollow_ros.arm.readings import JointReport
from maxfollow_ros.ros import joint_states
from maxfollow_ros.ros.formats import COMMANDS
from maxfollow_ros.ros.joint_states import JointStateReader
from maxfollow_ros.ros.messages import write_joints

NAMES = st.text("abé_/", max_size=6)
NUMBERS = st.lists(st.floats(allow_nan=False), max_size=3)
REPORTS = st.builds(
    JointReport, st.integers(0, 2**31 * 10**9 - 1), st.lists(NAMES, max_size=3), NUMBERS, NUMBERS
)


def serialised(report, frame="", efforts=()):
    message = write_joints(report)
    message.header.frame_id, message.effort = frame, efforts
    return serialize_message(message)


def as_lists(report):
    return JointReport(report.stamp, *map(list, report[1:]))


@given(st.lists(st.tuples(REPORTS, NAMES, NUMBERS), max_size=30))
def test_any_messages_on_one_topic_give_their_contents(messages):
    read = JointStateReader()
    for report, *others in messages:
        renumbered = report._replace(stamp=7, positions=report.positions[::-1])
        renamed = report._replace(names=report.names[::-1])
        traded = report._replace(positions=report.speeds, speeds=report.positions)
        for each in (report, renumbered, renamed, report, traded):
            assert as_lists(read(serialised(each, *others))) == each


@pytest.mark.parametrize("frame", ["", "base", "base_link"])
def test_only_the_first_of_a_drivers_messages_is_built(monkeypatch, frame):
    read, report = JointStateReader(), JointReport(1, ["one", "other"], [0.1, 0.2], [0.3, 0.4])
    read(serialised(report, frame))
    monkeypatch.delattr(joint_states, "deserialize_message")
    later = report._replace(stamp=3 * 10**9 + 5, positions=[0.5, 0.6])
    assert as_lists(read(serialised(later, frame))) == later


def test_a_big_endian_sender_is_understood():
    fields = 2, 5, 1, b"", 1, 2, b"a", 1, 0.5, 0, 0
    data, read = struct.pack(">4xiII4sII4sIdII", *fields), JointStateReader()
    assert as_lists(read(data)) == as_lists(read(data)) == (2 * 10**9 + 5, ["a"], [0.5], [])


ROWS = st.lists(st.floats(allow_nan=False), min_size=7, max_size=7)
POINTS = st.builds(Point, st.integers(0, 999).map(lambda ticks: ticks / 64), ROWS, ROWS)


@given(st.lists(NAMES, min_size=7, max_size=7), st.lists(POINTS, min_size=1, max_size=3))
def test_a_written_trajectory_is_read_back_by_rclpy(names, points):
    _, write, read = COMMANDS["trajectory"]
    data = write(JointTrajectory, Trajectory(names, points))
    found = read(deserialize_message(data, JointTrajectory))
    assert (found.names, found.stamp) == (names, 0)
    assert [(pytest.approx(time), list(a), list(b)) for time, a, b in found.points] == points
