"""What a report says, worked out from a bundle and some of its episodes."""

from dataclasses import dataclass

import numpy as np

from maxfollow_ros.arrays import Floats, Ints
from maxfollow_ros.ensemble.bundle import Bundle
from maxfollow_ros.ensemble.score import Score, Scores
from maxfollow_ros.ensemble.switching import NOBODY
from maxfollow_ros.learn.paths import Paths
from maxfollow_ros.learn.returns import Objective, examples_of, lambda_returns


@dataclass(frozen=True)
class Findings:
    """A bundle, its scores, and whole episodes of its own.

    `is_fresh` says that these episodes played no part in selecting it.
    """

    bundle: Bundle
    scores: Scores
    episodes: Paths
    is_fresh: bool

    @property
    def alone(self) -> list[Score | None]:
        """Each constituent's score. Those that missed training's final have the warm-up's."""
        known = self.bundle.training.warm_up | self.scores.constituents
        return [known.get(name) for name in self.bundle.ensemble.constituents.names]

    @property
    def has_success(self) -> bool:
        """Whether the task is known to define success."""
        return self.scores.has_success(self.bundle.ensemble.constituents.task)

    def leads(self) -> Floats:
        """In what share of the episodes each constituent leads at each choice: (K, choices)."""
        ensemble, chosen = self.bundle.ensemble, self.episodes.take(self.episodes.choices != NOBODY)
        when = chosen.steps // ensemble.rule.hold
        counts = np.zeros((len(ensemble.constituents), when.max() + 1))
        np.add.at(counts, (chosen.choices, when), 1)
        return counts / counts[:, 0].sum()

    def calibration(self) -> tuple[Floats, Floats, Ints]:
        """For each choice: its value, what the ensemble went on to earn, and who was chosen."""
        settings = self.bundle.training.settings
        objective = Objective._make(settings[name] for name in Objective._fields)
        earned = lambda_returns(self.episodes, objective, np.zeros(len(self.episodes.steps)))
        observations, steps, choices, realised = examples_of(self.episodes, earned)
        values = self.bundle.ensemble.networks.values(observations, steps)
        return values[np.arange(len(choices)), choices], realised, choices
