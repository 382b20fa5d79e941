"""From a task's name, or from what a bundle remembers of it, to its simulator."""

from maxfollow_ros.errors import InputError
from maxfollow_ros.sim.composuite.description import describe, recognise
from maxfollow_ros.sim.composuite.physics import Physics
from maxfollow_ros.sim.composuite.simulator import CompoSuite
from maxfollow_ros.sim.composuite.tasks import Task
from maxfollow_ros.sim.gym import PREFIX, GymTask
from maxfollow_ros.sim.interface import Simulator
from maxfollow_ros.task_spec import TaskSpec


def describe_task(task: str, horizon: int = 0) -> TaskSpec:
    """The shape of the task that a user names."""
    if task.lower().startswith(PREFIX):
        return GymTask(PREFIX + task[len(PREFIX) :].strip(), horizon).spec
    if horizon:
        raise InputError("horizon applies to gym: tasks alone")
    return describe(Task.parse(task))


def make_simulator(task: TaskSpec, physics: Physics = "reference", threads: int = 0) -> Simulator:
    """A simulator of that task. A Gymnasium task has one physics, and one thread."""
    if task.cell:
        return CompoSuite(recognise(task), physics, threads)
    simulator = GymTask(task.name, task.horizon)
    if simulator.spec != task:
        raise InputError(f"the observations or actions of {task.name} are not the bundle's")
    return simulator


def imports_code(task: TaskSpec) -> bool:
    """Whether making the simulator imports a module that the task names: `gym:<module>:<id>`."""
    return not task.cell and ":" in task.name[len(PREFIX) :]
