"""The K policies that an ensemble chooses among, behind one batched call."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np

from maxfollow_ros.arrays import Floats, Ints
from maxfollow_ros.ensemble.network import load_checkpoint
from maxfollow_ros.ensemble.skills import SKILLS, Skill
from maxfollow_ros.errors import InputError
from maxfollow_ros.task_spec import TaskSpec

# Observations (N, O) to actions (N, A). A policy has no memory, so it can take over at any step.
Policy = Callable[[Floats], Floats]


class Constituents:
    """Named policies for one task."""

    def __init__(self, task: TaskSpec, policies: Mapping[str, Policy]) -> None:
        self.task = task
        self.names = list(policies)
        self.policies = list(policies.values())

    digest = "TEMP"

    def __len__(self) -> int:
        return len(self.policies)

    def resolve(self, observations: Floats, steps: Ints, choices: Ints, leaves: Ints) -> Ints:
        """The leaf that acts for each choice, given the leaves that acted a step ago, or NOBODY.

        A leaf is a policy that is not itself an ensemble.
        """
        return choices

    def act(self, observations: Floats, choices: Ints) -> Floats:
        """For each observation, the action of the leaf chosen for it."""
        actions = np.empty((len(observations), self.task.action_size), np.float32)
        for choice in np.flatnonzero(np.bincount(choices)):
            rows = choices == choice
            actions[rows] = self.policies[choice](observations[rows])
        return actions


def load_constituents(
    task: TaskSpec, sources: Sequence[str] = (), allow_imports: bool = False
) -> Constituents:
    """Policies from skill names and checkpoint paths. With no sources, every built-in skill."""
    sources = sources or list(SKILLS)
    policies: dict[str, Policy] = {}
    for source in sources:
        name = _short_name(source, sources)
        if name in policies:
            raise InputError(f"the policy '{source}' is given twice")
        policies[name] = _load_policy(task, source)
    return Constituents(task, policies)


def _load_policy(task: TaskSpec, source: str) -> Policy:
    if source in SKILLS:
        return Skill(source, task)
    path = Path(source).expanduser()
    if not path.is_file():
        raise InputError(
            f"the policy '{source}' is neither a file nor a built-in skill ({', '.join(SKILLS)})"
        )
    return load_checkpoint(path, task)


def _short_name(source: str, sources: Sequence[str]) -> str:
    """The file's name, or the path as given where two files share a name."""
    stem = Path(source).stem
    return stem if [Path(other).stem for other in sources].count(stem) == 1 else source
