"""Conversions between ROS messages and plain values, and the QoS that they travel with."""

from collections.abc import Mapping, Sequence

from builtin_interfaces.msg import Duration, Time
from diagnostic_msgs.msg import DiagnosticStatus, KeyValue
from geometry_msgs.msg import Point, Pose, PoseStamped, Quaternion, Vector3
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import JointState
from std_msgs.msg import Header

from maxfollow_ros.arm.driver import Reliability
from maxfollow_ros.arm.readings import JointReport, PoseReport

# Best effort matches any publisher, and a depth of 1 leaves only the newest state to be read.
NEWEST = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
RELIABLE = QoSProfile(depth=10)
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)


def quality(reliability: Reliability, depth: int = 1) -> QoSProfile:
    """The QoS that a profile names."""
    return QoSProfile(depth=depth, reliability=ReliabilityPolicy[reliability.upper()])


def nanoseconds(stamp: Time | Duration) -> int:
    """A stamp as one number."""
    return int(stamp.sec * 10**9 + stamp.nanosec)


def to_stamp(time: int) -> Time:
    """Nanoseconds as a stamp."""
    return Time(sec=time // 10**9, nanosec=time % 10**9)


def read_joints(message: JointState) -> JointReport:
    """A joint state's contents."""
    return JointReport(
        nanoseconds(message.header.stamp), message.name, message.position, message.velocity
    )


def write_joints(report: JointReport) -> JointState:
    """The inverse of `read_joints`."""
    header = Header(stamp=to_stamp(report.stamp))
    return JointState(
        header=header, name=report.names, position=report.positions, velocity=report.speeds
    )


def seven_numbers(at: Point | Vector3, turn: Quaternion) -> tuple[float, ...]:
    """A position, then a quaternion."""
    return at.x, at.y, at.z, turn.x, turn.y, turn.z, turn.w


def read_pose(message: PoseStamped) -> PoseReport:
    """A pose's contents."""
    pose = seven_numbers(message.pose.position, message.pose.orientation)
    return PoseReport(nanoseconds(message.header.stamp), message.header.frame_id, pose)


def to_pose(numbers: Sequence[float]) -> Pose:
    """The inverse of `seven_numbers`."""
    x, y, z, i, j, k, w = map(float, numbers)
    return Pose(position=Point(x=x, y=y, z=z), orientation=Quaternion(x=i, y=j, z=k, w=w))


def write_pose(report: PoseReport) -> PoseStamped:
    """The inverse of `read_pose`."""
    header = Header(stamp=to_stamp(report.stamp), frame_id=report.frame)
    return PoseStamped(header=header, pose=to_pose(report.pose))


def write_status(
    name: str, text: str, fields: Mapping[str, object], fault: bool = False
) -> DiagnosticStatus:
    """A line of text with named figures."""
    return DiagnosticStatus(
        level=DiagnosticStatus.ERROR if fault else DiagnosticStatus.OK,
        name=name,
        message=text,
        values=[KeyValue(key=key, value=str(value)) for key, value in fields.items()],
    )


def read_fields(status: DiagnosticStatus) -> dict[str, str]:
    """A status's named figures."""
    return {pair.key: pair.value for pair in status.values}
