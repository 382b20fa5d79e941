"""All that learning needs from a simulator."""

from collections.abc import Iterable
from typing import NamedTuple, Protocol

from maxfollow_ros.arrays import Bools, Floats
from maxfollow_ros.task_spec import TaskSpec


class Step(NamedTuple):
    """What one step of N states gave. Where `unstable` is set, the rest means nothing."""

    observations: Floats
    rewards: Floats
    successes: Bools
    terminated: Bools
    unstable: Bools


class Simulator(Protocol):
    """Steps any number of states at once.

    The caller holds the states, one a row. So a snapshot is a copy of some rows, and restoring it
    is stepping that copy.

    A simulator without snapshots has a `capacity`. It holds up to that many episodes itself, a row
    only names one, and `observe` starts those of the rows that `reset` gave.
    """

    spec: TaskSpec
    capacity: int | None

    def reset(self, seeds: Iterable[int]) -> Floats:
        """A start state for each seed."""

    def observe(self, states: Floats) -> Floats:
        """What a policy sees of each state."""

    def step(self, states: Floats, actions: Floats) -> Step:
        """Advance the states in place."""
