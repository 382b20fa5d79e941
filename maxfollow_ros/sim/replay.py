"""Pictures of an episode, drawn in a process of their own: a failing OpenGL can end its process."""

import ctypes.util
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np

from maxfollow_ros.files import Schema
from maxfollow_ros.sim.composuite.description import recognise
from maxfollow_ros.sim.gym import as_actions, make_env
from maxfollow_ros.task_spec import TaskSpec


class RenderError(Exception):
    """Nothing here can draw the task. The message says why."""


class Replay(Schema):
    """An episode's seed and actions, with a picture after every `stride`-th of those."""

    task: TaskSpec
    seed: int
    actions: list[list[float]]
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
        env = _viewable(self.task)
        env.reset(seed=self.seed)
        pictures = []
        for step, action in enumerate(as_actions(env.action_space, np.array(self.actions))):
            env.step(action)
            if step % self.stride == 0:
                pictures.append(env.render())
        env.close()
        if pictures[0] is None:
            raise RenderError(f"{self.task.name} has no rgb_array render mode")
        return np.array(pictures, np.uint8)


def _viewable(task: TaskSpec) -> gymnasium.Env[Any, Any]:
    if task.cell:
        return gymnasium.make("CompoSuite-v0", task=recognise(task), render_mode="rgb_array")
    return make_env(task.name, task.horizon, render_mode="rgb_array")


def _graphics() -> str:
    if "DISPLAY" in os.environ:
        return "glfw"
    return "osmesa" if ctypes.util.find_library("OSMesa") else "egl"


if __name__ == "__main__":
    np.save(sys.argv[1], Replay.model_validate_json(sys.stdin.read()).draw())
