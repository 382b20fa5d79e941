"""Pictures of a simulator's states."""

from typing import Any

import mujoco

from maxfollow_ros.arrays import Floats
from maxfollow_ros.sim.composuite.scene import build_scene
from maxfollow_ros.sim.composuite.stepping import QPOS_ORDER
from maxfollow_ros.sim.composuite.tasks import Task

_HEIGHT, _WIDTH = 480, 640


class Camera:
    """Looks at a task from the front. It loads its meshes and OpenGL for the first picture."""

    def __init__(self, task: Task) -> None:
        self._task = task
        self._renderer: mujoco.Renderer | None = None
        self._view, self._options = mujoco.MjvCamera(), mujoco.MjvOption()
        self._view.lookat = (-0.1, -0.05, 1.08)
        self._view.distance, self._view.azimuth, self._view.elevation = 1.55, 152, -25
        self._options.geomgroup[0] = False  # the arm's collision shapes

    def picture(self, state: Floats) -> Any:
        """RGB bytes: (480, 640, 3)."""
        if self._renderer is None:
            self._renderer = mujoco.Renderer(
                build_scene(self._task, visual=True).compile(), _HEIGHT, _WIDTH
            )
            self._data = mujoco.MjData(self._renderer.model)
        self._data.qpos[list(QPOS_ORDER)] = state[: len(QPOS_ORDER)]
        mujoco.mj_fwdKinematics(self._renderer.model, self._data)
        self._renderer.update_scene(self._data, self._view, self._options)
        return self._renderer.render()

    def close(self) -> None:
        """Free OpenGL's resources."""
        if self._renderer:
            self._renderer.close()
            self._renderer = None
