"""What a policy is, and what every one of them is held to."""

import contextlib
from collections.abc import Callable, Iterator
from typing import NamedTuple

from maxfollow_ros.arrays import Floats
from maxfollow_ros.ensemble.switching import SwitchingRule
from maxfollow_ros.ensemble.values import ValueNetworks
from maxfollow_ros.errors import InputError
from maxfollow_ros.task_spec import TaskSpec

# Observations (N, O) to actions (N, A), or on a discrete task to logits. A policy has no memory,
# so it can take over at any step.
Policy = Callable[[Floats], Floats]


class Switcher(NamedTuple):
    """What a bundle holds. It can be a constituent of another."""

    task: TaskSpec
    policies: "dict[str, Policy | Switcher]"
    networks: ValueNetworks
    rule: SwitchingRule


def output_sizes(task: TaskSpec) -> tuple[int, ...]:
    """How many numbers a policy may give: an action, or a logit for each discrete action."""
    if task.discrete:
        return 1, round(task.action_high[0] - task.action_low[0]) + 1
    return (task.action_size,)


def check_sizes(task: TaskSpec, inputs: int, outputs: int) -> None:
    """Raise unless a policy of these sizes can act on the task."""
    if inputs != task.observation_size or outputs not in output_sizes(task):
        raise InputError(
            f"it maps {inputs} numbers to {outputs}, but {task.name} has observations "
            f"of {task.observation_size} and {describe_actions(task)}"
        )


def describe_actions(task: TaskSpec) -> str:
    """The task's actions, for a message."""
    if task.discrete:
        return f"discrete actions from {task.action_low[0]:g} to {task.action_high[0]:g}"
    return f"actions of {task.action_size}"


@contextlib.contextmanager
def naming(name: object) -> Iterator[None]:
    """Report any failure as the fault of the policy with this name."""
    try:
        yield
    except Exception as error:  # other people's files and functions can raise anything
        raise blame(name, error) from error


def blame(name: object, error: Exception) -> InputError:
    """An error as one line that names the policy."""
    cause = str(error).strip().partition("\n")[0]
    kind = "" if isinstance(error, InputError) else f"{type(error).__name__}: "
    return InputError(f"the policy '{name}': {kind}{cause}")
