"""How a run's budget of simulator steps is shared among its rounds, checks and final."""

from collections.abc import Callable, Iterator

import numpy as np

from maxfollow_ros.errors import InputError
from maxfollow_ros.learn.budget import Budget, Progress
from maxfollow_ros.learn.max_iteration import Round, spread_round, warm_up_round
from maxfollow_ros.learn.rollouts import Rollouts
from maxfollow_ros.learn.selection import RIVALS, ROUNDS

# Shares of the budget.
BEFORE_POLICY_ITERATION = 0.04
_WARM_UP = 0.02
_ON_REFERENCE = 0.05  # the last rounds of learning
_ROUND = 0.025
_CHECK, _BETWEEN_CHECKS = 0.012, 0.12
_FINAL = 0.06
_CHEAP_FINAL = 0.25  # with one physics, a step of the final costs no more than any other

_LEAST_ROUND = 2  # episodes' worth of steps, and one more for each constituent
_LEAST_FILL = 0.01
_MOST_ROUNDS = 150  # only episodes that are far shorter than their horizon come to this


class Schedule:
    """Learns on cheap physics, then finishes and selects on the physics that counts."""

    def __init__(
        self,
        fast: Rollouts,
        reference: Rollouts,
        steps: int,
        rng: np.random.Generator,
        report: Callable[[Progress], object],
    ) -> None:
        self._fast, self._reference, self._rng = fast, reference, rng
        self._count, self._horizon = len(fast.constituents), fast.horizon
        finalists = ROUNDS + RIVALS
        if steps < (least := (self._count + finalists) * self._horizon):
            raise InputError(f"steps must be at least {least:,} with this many policies")
        slow, final = (0, _CHEAP_FINAL) if fast is reference else (_ON_REFERENCE + _FINAL, _FINAL)
        self.budget = Budget(steps, slow, self._horizon, report)
        fast.on_steps = reference.on_steps = self.budget.spend
        self.final_seeds = self.budget.seeds(min(final, 1 - least / steps) / finalists, rng)
        self.check_seeds = self.budget.seeds(_CHECK, rng)
        self.budget.reserved = finalists * len(self.final_seeds) * self._horizon
        # The part of its allowance that the last round of whole episodes spent, as they end early.
        self.fill, self.rounds_run = 1.0, 0

    def is_check_due(self, last_checked: int) -> bool:
        """Whether to score the switcher now, given the steps spent when it last was."""
        budget = self.budget
        room = len(self.check_seeds) * self._horizon + budget.steps(_ON_REFERENCE)
        return budget.spent >= last_checked + budget.steps(_BETWEEN_CHECKS) and budget.left >= room

    def warm_up(self) -> Round:
        """The first round, in which each constituent runs alone."""
        seeds = self.budget.seeds(_WARM_UP / self._count, self._rng)
        self._allowed = len(seeds) * self._count * self._horizon, self.budget.spent
        return warm_up_round(self._fast, seeds)

    def spread_rounds(self, share: float) -> Iterator[Round]:
        """MaxIteration's later rounds, until that share of the budget is spent."""
        for rollouts, steps in self.rounds():
            this = spread_round(rollouts, steps, self.fill * self._horizon, self._rng)
            if self.budget.spent >= self.budget.steps(share) or not this.seeds:
                return
            yield this

    def rounds(self) -> Iterator[tuple[Rollouts, int]]:
        """Where each round runs, and the most steps that it may spend."""
        budget = self.budget
        size = max(budget.steps(_ROUND), (_LEAST_ROUND + self._count) * self._horizon)
        # Rounds that spend a small part of what is left would go on for ever, ever smaller.
        while (left := budget.left) >= max(_LEAST_ROUND * self._horizon, (1 - self.fill) * size):
            if self.rounds_run >= _MOST_ROUNDS:
                return
            steps = min(round(size / self.fill), left)
            self._allowed = steps, budget.spent
            yield self._reference if left <= budget.steps(_ON_REFERENCE) else self._fast, steps

    def end_round(self) -> None:
        """Learn from the round that has just run how long episodes last."""
        self.rounds_run += 1
        if not self._fast.has_snapshots:
            allowed, spent_before = self._allowed
            self.fill = max((self.budget.spent - spent_before) / allowed, _LEAST_FILL)
