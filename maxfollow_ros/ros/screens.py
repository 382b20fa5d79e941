"""Watching the demo without rviz: in MuJoCo's window, or as a video."""

import time
from pathlib import Path

import mujoco.viewer

from maxfollow_ros.errors import InputError
from maxfollow_ros.files import write_whole
from maxfollow_ros.report import film
from maxfollow_ros.ros.onlooker import Onlooker
from maxfollow_ros.sim.composuite.camera import Studio

_STEPS_A_FRAME = 2


class Window:
    """MuJoCo's viewer, with the values as text. Closing it ends the demo."""

    def __init__(self, seen: Onlooker) -> None:
        self._seen, self._studio = seen, Studio(seen.task)
        self._viewer = mujoco.viewer.launch_passive(
            self._studio.model, self._studio.data, show_left_ui=False, show_right_ui=False
        )
        self._studio.aim(self._viewer.cam, self._viewer.opt)

    def update(self) -> None:
        """Show the newest state."""
        if not self._viewer.is_running():
            raise SystemExit(0)
        if state := self._seen.state():
            with self._viewer.lock():
                self._studio.pose(state)
        lines = [self._seen.headline(), *(bar.label for bar in self._seen.bars())]
        self._viewer.set_texts((None, None, "\n".join(lines), None))
        self._viewer.sync(state_only=True)

    def close(self) -> None:
        """Wait for the window's thread, which would crash if the process ended under it."""
        self._viewer.close()
        while self._viewer.m is not None:
            time.sleep(0.01)


class Recording:
    """Notes the first episode as it runs. Drawing waits until the end, so it slows nothing."""

    def __init__(self, seen: Onlooker, path: Path) -> None:
        self._seen, self._path = seen, path
        self._shots: list[film.Shot] = []

    def update(self) -> None:
        """Note a step."""
        seen = self._seen
        if seen.field("episode") == "1" and seen.choice is not None and (state := seen.state()):
            self._shots.append(film.Shot(state, seen.choice, seen.values))

    def save(self) -> None:
        """Draw and write the video, at the speed of the task."""
        spec = self._seen.spec
        frames = film.pictures(spec, self._seen.names, 0, self._shots, _STEPS_A_FRAME)
        contents = film.encode(frames, self._path.suffix, _STEPS_A_FRAME * spec.control_period)
        try:
            write_whole(self._path, contents)
        except OSError as error:
            raise InputError(f"cannot write {self._path}: {error.strerror}") from error
