"""The regression oracle: labelled states in, a value for each constituent out."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from maxfollow_ros.arrays import Floats, Ints


class Examples(NamedTuple):
    """Each row says what choosing a constituent, at an observation and step, went on to earn."""

    observations: Floats
    steps: Ints
    choices: Ints
    labels: Floats

    @classmethod
    def join(cls, parts: Sequence["Examples"]) -> "Examples":
        """One after another."""
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


class Oracle(Protocol):
    """Squared-error regression, for all K constituents at once."""

    def fit(self, examples: Examples) -> None:
        """Fit each constituent's value to the labels of the rows that chose it."""

    def values(self, observations: Floats, steps: Ints) -> Floats:
        """The fitted values: (N, K)."""


class TableOracle:
    """Exact regression where an observation is one state's number: the mean label of each cell."""

    def __init__(self, horizon: int, states: int, constituents: int) -> None:
        self.table = np.zeros((horizon + 1, states, constituents))

    def fit(self, examples: Examples) -> None:
        """Replace the cells that have examples, and keep the others."""
        cells = examples.steps, examples.observations[:, 0].astype(int), examples.choices
        sums, counts = np.zeros((2, *self.table.shape))
        np.add.at(sums, cells, examples.labels)
        np.add.at(counts, cells, 1)
        np.divide(sums, counts, out=self.table, where=counts > 0)

    def values(self, observations: Floats, steps: Ints) -> Floats:
        """The table's rows: (N, K)."""
        return self.table[steps, observations[:, 0].astype(int)]
