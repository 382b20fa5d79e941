"""Pictures of an episode, drawn in a process of their own: a failing OpenGL can end its process."""

import contextlib
import ctypes.util
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from maxfollow_ros.errors import InputError
from maxfollow_ros.files import Schema
from maxfollow_ros.sim.composuite.camera import Camera
from maxfollow_ros.sim.composuite.description import recognise
from maxfollow_ros.sim.gym import as_actions, make_env
from maxfollow_ros.task_spec import TaskSpec


class RenderError(InputError):
    """Nothing here can draw the task. The message says why."""


class Replay(Schema):
    """An arm's states, or a Gymnasium task's seed and actions. Every `stride`-th is drawn."""

    task: TaskSpec
    seed: int
    rows: list[list[float]]
    stride: int

    def pictures(self) -> Any:
        """RGB bytes: (pictures, height, width, 3)."""
        environment = {"MUJOCO_GL": _graphics(), "SDL_VIDEODRIVER": "dummy"} | os.environ
        environment["PYTHONPATH"] = os.pathsep.join(sys.path)
        with tempfile.TemporaryDirectory() as folder:
            out = Path(folder, "pictures.npy")
            command, given = [sys.executable, "-m", __name__, str(out)], self.model_dump_json()
            run = subprocess.run(
                command, input=given, env=environment, capture_output=True, text=True
            )
            if not out.exists():
                raise RenderError(run.stderr.strip().rpartition("\n")[2] or "the renderer crashed")
            return np.load(out)

    def draw(self) -> Any:
        """The same, in this process."""
        if self.task.cell:
            with contextlib.closing(Camera(recognise(self.task))) as camera:
                return np.array(
                    [camera.picture(np.array(row)) for row in self.rows[:: self.stride]]
                )
        with make_env(self.task.name, self.task.horizon, render_mode="rgb_array") as env:
            env.reset(seed=self.seed)
            pictures = []
            for step, action in enumerate(as_actions(env.action_space, np.array(self.rows))):
                env.step(action)
                if step % self.stride == 0:
                    pictures.append(env.render())
        if pictures[0] is None:
            raise RenderError(f"{self.task.name} has no rgb_array render mode")
        return np.array(pictures, np.uint8)


def _graphics() -> str:
    if "DISPLAY" in os.environ:
        return "glfw"
    return "osmesa" if ctypes.util.find_library("OSMesa") else "egl"


if __name__ == "__main__":
    np.save(sys.argv[1], Replay.model_validate_json(sys.stdin.read()).draw())
