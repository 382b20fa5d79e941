"""Tasks: CompoSuite's 256 by name, and a user's own cell from its file."""

import dataclasses
import itertools
from collections.abc import Iterator
from pathlib import Path

from maxfollow_ros.arm.cell_file import CellFile
from maxfollow_ros.errors import InputError
from maxfollow_ros.files import read_yaml, user_path
from maxfollow_ros.sim.composuite.cells.feasibility import check_feasible
from maxfollow_ros.sim.composuite.cells.layout import lay_out
from maxfollow_ros.sim.composuite.elements import ELEMENTS, parse_element
from maxfollow_ros.sim.composuite.parts import Layout, load_parts
from maxfollow_ros.task_spec import INDICATORS

HORIZON, CONTROL_PERIOD = 500, 0.05  # steps in an episode, seconds in a step
# One task for each arm, as the paper pictures them.
SHOWCASE = (
    "iiwa-box-no_obstacle-pick_and_place",
    "jaco-hollow_box-object_door-push",
    "gen3-plate-goal_wall-trash_can",
    "panda-dumbbell-object_wall-shelf",
)


@dataclasses.dataclass(frozen=True, repr=False)
class Task(Layout):
    """A layout with a name. Iterating gives a built-in task's element on each of the four axes."""

    name: str
    cell_file: CellFile | None = None

    @classmethod
    def parse(cls, name: str | Path) -> "Task":
        """Read a `.yaml` file, or `<arm>-<object>-<obstacle>-<objective>` in either spelling."""
        if isinstance(name, Path) or name.lower().endswith((".yaml", ".yml")):
            return cls._read(user_path(name))
        words = name.split("-")
        if len(words) != len(ELEMENTS):
            raise InputError(
                f"unknown task '{name}': give a cell's .yaml file, or a name of the form "
                "<arm>-<object>-<obstacle>-<objective>, and `maxfollow tasks` lists them"
            )
        return cls.compose(*map(parse_element, ELEMENTS, words))

    @classmethod
    def compose(cls, arm: str, item: str, obstacle: str, objective: str) -> "Task":
        """The built-in task with these elements."""
        parts, name = load_parts(), f"{arm}-{item}-{obstacle}-{objective}"
        chosen = parts.objects[item], parts.obstacles[obstacle], parts.objectives[objective]
        return cls(
            arm, *chosen, parts.furniture, randomisation=None, single_contacts=True, name=name
        )

    @classmethod
    def of_cell(cls, name: str, cell: CellFile) -> "Task":
        """The task of a user's own cell."""
        return cls(**vars(lay_out(cell)), name=name, cell_file=cell)

    @classmethod
    def _read(cls, path: Path) -> "Task":
        cell = read_yaml(path, CellFile)
        try:
            task = cls.of_cell(path.stem, cell)
            check_feasible(cell, task)
        except InputError as error:
            raise InputError(f"{path}: {error}") from error
        return task

    def __iter__(self) -> Iterator[str]:
        if self.cell_file:
            raise InputError(f"{self.name} is a cell of your own, with no elements of CompoSuite's")
        return iter(self.name.split("-"))

    def __repr__(self) -> str:
        return f"<Task {self.name}>"

    def one_hots(self) -> list[bool]:
        """The 16 numbers that name the task to CompoSuite's multi-task policies."""
        return [element in self for element in INDICATORS]

    def neighbours(self) -> list["Task"]:
        """The nine tasks of the same arm that differ from this one in exactly one element."""
        return [
            other
            for other in ALL_TASKS
            if other.arm == self.arm and len(set(other) - set(self)) == 1
        ]


ALL_TASKS = tuple(itertools.starmap(Task.compose, itertools.product(*ELEMENTS.values())))
