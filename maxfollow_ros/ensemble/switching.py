"""The rule that turns K values into one choice. Training, evaluation and the node all use it."""

from collections.abc import Callable

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveInt

from maxfollow_ros.arrays import Floats, Ints
from maxfollow_ros.compiled import kernel
from maxfollow_ros.files import Schema

NOBODY = -1  # the incumbent before an episode's first choice

# Observations (N, O) and steps (N,) to the value of each constituent (N, K).
Values = Callable[[Floats, Ints], Floats]


class SwitchingRule(Schema):
    """Every `hold` steps, follow the constituent with the highest value.

    The incumbent stays unless another leads it by more than `margin`, the paper's beta. So it wins
    ties; among the others, the first in the list does.
    """

    hold: PositiveInt
    margin: NonNegativeFloat = 0.0
    only: int | None = Field(None, ge=0, strict=True)  # to follow throughout, as nothing beat it

    def choose(self, values: Floats, steps: Ints, incumbents: Ints) -> Ints:
        """The constituent to follow in each of N episodes."""
        if self.only is not None:
            return np.full(len(values), self.only)
        choices = np.empty(len(values), int)
        _choose(values, steps, incumbents, self.hold, self.margin, choices)
        return choices


@kernel
def _choose(
    values: Floats, steps: Ints, incumbents: Ints, hold: int, margin: float, choices: Ints
) -> None:
    for row in range(len(values)):
        own, incumbent, best = values[row], incumbents[row], 0
        for k in range(1, len(own)):
            best = k if own[k] > own[best] else best
        is_held = steps[row] % hold != 0
        stays = incumbent != NOBODY and (is_held or own[best] - own[incumbent] <= margin)
        choices[row] = incumbent if stays else best
