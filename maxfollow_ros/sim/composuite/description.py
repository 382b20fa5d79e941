"""What a task tells learning and the controller about itself."""

from typing import Any

from maxfollow_ros.arm.cell import Cell, Handling
from maxfollow_ros.arm.observation import OBSERVATION_SIZE
from maxfollow_ros.arm.profile import JOINTS, Pose
from maxfollow_ros.errors import InputError
from maxfollow_ros.sim.composuite.tasks import CONTROL_PERIOD, HORIZON, Task
from maxfollow_ros.task_spec import TaskSpec


def describe(task: Task) -> TaskSpec:
    """The shape of a task, without building its model."""
    item, obstacle, objective = task.object, task.obstacle, task.objective
    x, y, z = objective.goal
    goal = Pose(position=(x, y, round(z + item.rest_offset, 6)))
    handling = Handling(
        grasping=item.grasping,
        detour=obstacle.detour,
        delivery=objective.delivery,
        walls=obstacle.walls + objective.walls,
    )
    return TaskSpec(
        name=task.name,
        observation_size=OBSERVATION_SIZE,
        action_size=JOINTS + 1,
        horizon=HORIZON,
        control_period=CONTROL_PERIOD,
        cell=Cell(arm=task.arm, goal=goal, obstacle=obstacle.pose, handling=handling),
        cell_file=task.cell_file,
    )


def recognise(spec: TaskSpec) -> Task:
    """The task that a bundle describes. The hints for the skills are the bundle's own affair."""
    task = Task.of_cell(spec.name, spec.cell_file) if spec.cell_file else Task.parse(spec.name)
    ignored: Any = {"name": True, "cell": {"handling"}}
    if spec.model_dump(exclude=ignored) != describe(task).model_dump(exclude=ignored):
        raise InputError(f"the bundle's arm, goal, sizes or timing are not those of {task.name}")
    return task
