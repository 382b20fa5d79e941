"""How a policy did over some episodes."""

import math

import numpy as np
from pydantic import ConfigDict, Field

from maxfollow_ros.arrays import Floats
from maxfollow_ros.errors import InputError
from maxfollow_ros.files import Schema
from maxfollow_ros.task_spec import TaskSpec


class Score(Schema):
    """Means over the stable episodes. An episode succeeds if any of its steps does."""

    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)

    mean_return: float = Field(validation_alias="return", serialization_alias="return")
    return_error: float  # the standard error of that mean
    success: float
    episodes: int
    unstable: int = 0  # further episodes, left out because the simulation broke down

    def __str__(self) -> str:
        return f"success {self.success:.2f}, return {self.mean_return:.0f}"

    @property
    def return_interval(self) -> tuple[float, float]:
        """The 95 % confidence interval of the mean return, by Student's t."""
        from scipy.special import stdtrit  # the controller has no use for scipy

        half = float(stdtrit(max(self.episodes - 1, 1), 0.975)) * self.return_error
        return self.mean_return - half, self.mean_return + half

    @property
    def success_interval(self) -> tuple[float, float]:
        """Wilson's 95 % interval, which has a width even where every episode agrees."""
        share, weight = self.success, 1.96**2 / self.episodes
        half = math.sqrt(weight * share * (1 - share) + weight**2 / 4)
        low, high = ((share + weight / 2 + side * half) / (1 + weight) for side in (-1, 1))
        return max(low, 0), min(high, 1)

    @classmethod
    def of(cls, returns: Floats, successes: Floats) -> "Score":
        """Summarise a return and an outcome for each episode. An unstable one's return is NaN."""
        stable = ~np.isnan(returns)
        returns, successes, unstable = returns[stable], successes[stable], int((~stable).sum())
        if not len(returns):
            raise InputError(f"the simulation went unstable in all {unstable} episodes")
        return cls(
            mean_return=float(returns.mean()),
            return_error=float(returns.std() / np.sqrt(max(len(returns) - 1, 1))),
            success=float(successes.mean()),
            episodes=len(returns),
            unstable=unstable,
        )


class Check(Schema):
    """A point of the learning curve: the switcher's score after some steps of training."""

    steps: int
    score: Score


class Scores(Schema):
    """An ensemble beside its constituents, on the same seeds."""

    ensemble: Score
    constituents: dict[str, Score]

    def has_success(self, task: TaskSpec) -> bool:
        """Whether the task is known to define success. Most Gymnasium tasks do not."""
        scores = (self.ensemble, *self.constituents.values())
        return bool(task.cell) or any(score.success for score in scores)
