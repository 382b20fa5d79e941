"""How a policy did over some episodes."""

import numpy as np
from pydantic import ConfigDict, Field

from maxfollow_ros.arrays import Bools, Floats
from maxfollow_ros.errors import InputError
from maxfollow_ros.files import Schema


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

    @classmethod
    def of(cls, returns: Floats, successes: Bools, unstable: int = 0) -> "Score":
        """Summarise one return and one outcome for each episode."""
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
