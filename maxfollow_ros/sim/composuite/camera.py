"""Pictures of a simulator's states."""

from collections.abc import Sequence
from typing import Any

import mujoco

from maxfollow_ros.arrays import Floats
from maxfollow_ros.sim.composuite.scene import build_scene
from maxfollow_ros.sim.composuite.stepping import QPOS_ORDER
from maxfollow_ros.sim.composuite.tasks import Task

_HEIGHT, _WIDTH = 480, 640


class Studio:
    """A task's model with all its meshes, to be posed and looked at."""

    def __init__(self, task: Task) -> None:
        self.model = build_scene(task, visual=True).compile()
        self.data = mujoco.MjData(self.model)

    def pose(self, state: Floats | Sequence[float]) -> None:
        """Put the arm and the object where a state has them."""
        self.data.qpos[list(QPOS_ORDER)] = state[: len(QPOS_ORDER)]
        mujoco.mj_fwdKinematics(self.model, self.data)

    @staticmethod
    def aim(view: mujoco.MjvCamera, options: mujoco.MjvOption) -> None:
        """Look from the front."""
        view.lookat = (-0.1, -0.05, 1.08)
        view.distance, view.azimuth, view.elevation = 1.55, 152, -25
        options.geomgroup[0] = False  # the arm's collision shapes


class Camera:
    """Draws off screen. It loads the meshes and OpenGL for the first picture."""

    def __init__(self, task: Task) -> None:
        self._task = task
        self._renderer: mujoco.Renderer | None = None
        self._view, self._options = mujoco.MjvCamera(), mujoco.MjvOption()
        Studio.aim(self._view, self._options)

    def picture(self, state: Floats) -> Any:
        """RGB bytes: (480, 640, 3)."""
        if self._renderer is None:
            self._studio = Studio(self._task)
            self._renderer = mujoco.Renderer(self._studio.model, _HEIGHT, _WIDTH)
        self._studio.pose(state)
        self._renderer.update_scene(self._studio.data, self._view, self._options)
        return self._renderer.render()

    def close(self) -> None:
        """Free OpenGL's resources."""
        if self._renderer:
            self._renderer.close()
            self._renderer = None
