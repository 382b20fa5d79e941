"""Joint states, read from their serialised form.

Building a `JointState` takes rclpy longer than a whole decision takes, up to 1,000 times a second.
A driver's messages differ only in their numbers, so rclpy reads the first and `struct` the rest.
"""

import struct
from typing import NamedTuple

from rclpy.serialization import deserialize_message
from sensor_msgs.msg import JointState

from maxfollow_ros.arm.readings import JointReport
from maxfollow_ros.ros.messages import read_joints

_LITTLE_ENDIAN_CDR, _PREAMBLE = b"\x00\x01", 4  # how a message begins, and in how many bytes
_MOST_LAYOUTS = 16  # devices may share a topic


class _Layout(NamedTuple):
    """Where the parts of a message lie, and what the constant ones are."""

    form: struct.Struct  # the encoding, the texts and every length
    numbers: struct.Struct  # the stamp's two, the positions and the speeds
    expected: tuple[object, ...]
    names: tuple[str, ...]
    positions: int


class JointStateReader:
    """Gives what `read_joints` would, for one topic's messages."""

    def __init__(self) -> None:
        self._layouts: dict[int, _Layout] = {}

    def __call__(self, data: bytes) -> JointReport:
        """A serialised message's contents."""
        layout = self._layouts.get(len(data))
        if layout and layout.form.unpack_from(data) == layout.expected:
            numbers, speeds = layout.numbers.unpack_from(data), 2 + layout.positions
            stamp = numbers[0] * 10**9 + numbers[1]
            return JointReport(stamp, layout.names, numbers[2:speeds], numbers[speeds:])
        message = deserialize_message(data, JointState)
        if len(self._layouts) >= _MOST_LAYOUTS:
            self._layouts.clear()
        if data.startswith(_LITTLE_ENDIAN_CDR):
            self._layouts[len(data)] = _layout_of(data, message)
        return read_joints(message)


def _layout_of(data: bytes, message: JointState) -> _Layout:
    """In CDR, a text or a list begins with its length, and a number is aligned to its size."""
    form, numbers = _with_text("<2s10x", data) + "I", "<4xiI"  # the frame, and the count of names
    for _ in message.name:
        form = _with_text(form, data)
    for count in (len(message.position), len(message.velocity)):
        start = struct.calcsize(form + "I")
        padding = (start - _PREAMBLE) % 8 if count else 0
        numbers += f"{start + padding - struct.calcsize(numbers)}x{count}d"
        form += f"I{padding + 8 * count}x"
    expected, names = struct.unpack_from(form, data), tuple(message.name)
    return _Layout(
        struct.Struct(form), struct.Struct(numbers), expected, names, len(message.position)
    )


def _with_text(form: str, data: bytes) -> str:
    """A format, extended over the text that follows it."""
    [size] = struct.unpack_from("<I", data, struct.calcsize(form))
    return f"{form}I{size}s{-size % 4}x"
