"""What a task tells learning and the controller about itself."""

from typing import Any

import numpy as np

from maxfollow_ros.arm.cell import Box, Cell, Handling
from maxfollow_ros.arm.geometry import rotate
from maxfollow_ros.arm.kinematics import frame_at
from maxfollow_ros.arm.observation import OBSERVATION_SIZE
from maxfollow_ros.arm.profile import JOINTS, Pose
from maxfollow_ros.errors import InputError
from maxfollow_ros.sim.composuite.tasks import CONTROL_PERIOD, HORIZON, Shape, Task, load_parts
from maxfollow_ros.task_spec import TaskSpec

_DIGITS = 6  # of a metre; keeps a bundle's YAML readable


def describe(task: Task) -> TaskSpec:
    """The shape of a task, without building its model."""
    parts = load_parts()
    item, obstacle = parts.objects[task.object], parts.obstacles[task.obstacle]
    objective = parts.objectives[task.objective]
    x, y, z = objective.goal
    goal = Pose(position=(x, y, round(z + item.rest_offset, _DIGITS)))
    walls = tuple(_in_world(shape, obstacle.pose) for shape in obstacle.shapes if obstacle.pose)
    handling = Handling(
        grasping=item.grasping,
        detour=obstacle.detour,
        delivery=objective.delivery,
        walls=walls + objective.walls,
    )
    return TaskSpec(
        name=task.name,
        observation_size=OBSERVATION_SIZE,
        action_size=JOINTS + 1,
        horizon=HORIZON,
        control_period=CONTROL_PERIOD,
        cell=Cell(arm=task.arm, goal=goal, obstacle=obstacle.pose, handling=handling),
    )


def _in_world(box: Shape, pose: Pose) -> Box:
    """The corners of a box that stands square to the world's axes."""
    position, orientation = frame_at(pose.as_array(), 0)
    x, y, z = box.size
    centre = np.add(position, rotate(orientation, box.pos))
    half = np.abs(rotate(orientation, (x, y, z)))
    low, high = np.round([centre - half, centre + half], _DIGITS).tolist()
    return tuple(low), tuple(high)


def recognise(spec: TaskSpec) -> Task:
    """The task that a bundle describes. The hints for the skills are the bundle's own affair."""
    task = Task.parse(spec.name)
    ignored: Any = {"name": True, "cell": {"handling"}}
    if spec.model_dump(exclude=ignored) != describe(task).model_dump(exclude=ignored):
        raise InputError(f"the bundle's arm, goal, sizes or timing are not those of {task.name}")
    return task
