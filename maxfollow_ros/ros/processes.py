"""Starting nodes as processes, where there is no launch_ros to do it."""

import contextlib
import ctypes
import json
import signal
import subprocess
import sys
from collections.abc import Iterator

from maxfollow_ros.ros.graph import NodeSpec

_PR_SET_PDEATHSIG = 1
_GRACE = 5.0  # s that a node gets to end by itself


def ros_arguments(node: NodeSpec) -> list[str]:
    """The command-line arguments that set a node's parameters."""
    # JSON is YAML too, and its quotes keep text from being read as anything else.
    pairs = (
        f"{name}:={json.dumps(value, ensure_ascii=False)}"
        for name, value in node.parameters.items()
    )
    return ["--ros-args", *(word for pair in pairs for word in ("-p", pair))]


@contextlib.contextmanager
def running(node: NodeSpec) -> Iterator[subprocess.Popen[bytes]]:
    """Run a node for as long as the block lasts, and never for longer than this process."""
    prctl = ctypes.CDLL(None).prctl
    process = subprocess.Popen(
        [sys.executable, "-m", f"maxfollow_ros.ros.{node.executable}", *ros_arguments(node)],
        stdout=2,  # standard output is kept for the result
        start_new_session=True,  # Ctrl-C reaches only this process, which ends the nodes in order
        preexec_fn=lambda: prctl(_PR_SET_PDEATHSIG, signal.SIGTERM),
    )
    try:
        yield process
    finally:
        process.terminate()
        try:
            process.wait(_GRACE)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()
