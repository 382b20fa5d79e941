"""Watching the demo without rviz: in MuJoCo's viewer, or as a video."""

import contextlib
import os
import sys
import threading
from collections.abc import Callable, Iterator
from pathlib import Path

import mujoco.viewer
from rclpy.node import Node

from maxfollow_ros.errors import InputError
from maxfollow_ros.files import check_writable, write_whole
from maxfollow_ros.report import film
from maxfollow_ros.ros.onlooker import Onlooker
from maxfollow_ros.sim.composuite.camera import Studio

_STEPS_A_FRAME = 2


class Screens:
    """A window if `view`, and a `video` of the first episode, which is drawn afterwards."""

    def __init__(self, view: bool, video: Path | None) -> None:
        if view and not {"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys():
            raise InputError("--view needs a display. --video works without one")
        if video:
            film.check_format(video.suffix.lower())
            check_writable(video)
        self._view, self._video = view, video
        self._window: _Window | None = None
        self._shots: list[film.Shot] = []

    @contextlib.contextmanager
    def watching(self, node: Node, bundle: Path, arm: str | None) -> Iterator[None]:
        """Listen through a node, for as long as the block lasts."""
        self._seen = Onlooker(node, bundle, arm, self._note_step)
        self._window = _Window(self._seen) if self._view else None
        try:
            yield
        finally:
            if self._window:
                self._window.close()

    def update(self) -> None:
        """Show the newest state. If the user has closed the window, the demo ends."""
        if self._window:
            self._window.update()

    def save_video(self, tell: Callable[[str], object]) -> None:
        """At the speed of the task."""
        if not self._video:
            return
        tell(f"Drawing {self._video}")
        task, suffix = self._seen.spec, self._video.suffix.lower()
        frames = film.pictures(task, self._seen.names, 0, self._shots, _STEPS_A_FRAME)
        write_whole(self._video, film.encode(frames, suffix, _STEPS_A_FRAME * task.control_period))

    def _note_step(self) -> None:
        seen = self._seen
        is_first = seen.field("episode") in ("0", "1")  # the status may come after the first step
        if is_first and seen.choice is not None and (state := seen.state()):
            self._shots.append(film.Shot(state, seen.choice, seen.values))


class _Window:
    def __init__(self, seen: Onlooker) -> None:
        self._seen, self._studio, others = seen, Studio(seen.task), set(threading.enumerate())
        self._viewer = mujoco.viewer.launch_passive(
            self._studio.model, self._studio.data, show_left_ui=False, show_right_ui=False
        )
        self._threads = set(threading.enumerate()) - others
        self._studio.aim(self._viewer.cam, self._viewer.opt)

    def update(self) -> None:
        if not self._viewer.is_running():
            sys.exit(0)
        if state := self._seen.state():
            self._studio.pose(state)
        lines = [self._seen.headline(), *(bar.label for bar in self._seen.bars())]
        self._viewer.set_texts((None, None, "\n".join(lines), None))
        self._viewer.sync(state_only=True)

    def close(self) -> None:
        """Wait for the viewer's threads, which crash if the process ends under them."""
        self._viewer.close()
        for thread in self._threads:
            thread.join()
