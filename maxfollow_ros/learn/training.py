"""One training run: how its budget of simulator steps is spent, from warm-up to selection."""

from collections.abc import Callable, Iterator

import numpy as np
import torch

from maxfollow_ros.ensemble.bundle import Bundle
from maxfollow_ros.ensemble.constituents import Constituents
from maxfollow_ros.ensemble.manifest import Provenance, Widths
from maxfollow_ros.ensemble.score import Check
from maxfollow_ros.ensemble.switching import SwitchingRule
from maxfollow_ros.ensemble.values import ValueNetworks, resolve_device
from maxfollow_ros.errors import InputError
from maxfollow_ros.learn.budget import Budget, Progress
from maxfollow_ros.learn.max_iteration import Round, max_iteration, spread_round, warm_up_round
from maxfollow_ros.learn.network_oracle import NetworkOracle
from maxfollow_ros.learn.policy_iteration import policy_iteration
from maxfollow_ros.learn.returns import Objective
from maxfollow_ros.learn.rollouts import Paths, Rollouts
from maxfollow_ros.learn.selection import FINALISTS, Contest
from maxfollow_ros.settings import TrainSettings
from maxfollow_ros.sim.interface import Simulator

# Shares of the budget.
_WARM_UP = 0.02
_BEFORE_POLICY_ITERATION = 0.04
_ON_REFERENCE = 0.05  # the last rounds of learning
_ROUND = 0.025
_CHECK, _BETWEEN_CHECKS = 0.012, 0.12
_FINAL = 0.06

_LEAST_ROUND = 2  # episodes' worth of steps, and one more for each constituent
_UPDATES = 250
_WIDTHS = Widths(shared=(192, 192), own=(16,))


class Training:
    """Learns on cheap physics, then finishes and selects on the physics that counts."""

    def __init__(
        self,
        constituents: Constituents,
        fast: Simulator,
        reference: Simulator,
        settings: TrainSettings,
        report: Callable[[Progress], object] = lambda _: None,
    ) -> None:
        self._settings, self._count = settings, len(constituents)
        self._horizon = constituents.task.horizon
        if settings.steps < (least := (self._count + FINALISTS) * self._horizon):
            raise InputError(f"steps must be at least {least:,} with this many policies")
        self._budget = Budget(settings.steps, self._horizon, report)
        self._fast = Rollouts(fast, constituents, settings.hold, self._budget.spend)
        self._reference = Rollouts(reference, constituents, settings.hold, self._budget.spend)
        self._rule = SwitchingRule(hold=settings.hold, margin=settings.margin)
        self._rng = np.random.default_rng(settings.seed)
        self._oracle = NetworkOracle(_new_networks(constituents, settings), _UPDATES, self._rng)
        self._contest = Contest(self._rule)

    def run(self) -> Bundle:
        """Train, spending no more steps than the settings allow."""
        budget, networks = self._budget, self._oracle.networks
        final_seeds = budget.seeds(_FINAL / FINALISTS, self._rng)
        check_seeds = budget.seeds(_CHECK, self._rng)
        budget.reserved = FINALISTS * len(final_seeds) * self._horizon
        room_for_check = len(check_seeds) * self._horizon + budget.steps(_ON_REFERENCE)

        checked_at, curve = 0, []
        for _ in self._learn():
            is_due = budget.spent >= checked_at + budget.steps(_BETWEEN_CHECKS)
            if is_due and budget.left >= room_for_check:
                budget.latest = self._contest.enter_round(networks, self._fast, check_seeds)
                checked_at = budget.spent
                curve.append(Check(steps=budget.spent, score=budget.latest))
        ensemble, validation = self._contest.final(networks, self._reference, final_seeds)

        recorded = set(TrainSettings.model_fields) - {"out", "overwrite"}
        provenance = Provenance(
            settings=self._settings.model_dump(mode="json", include=recorded),
            steps_spent=budget.spent,
            unstable_paths=self._fast.unstable_paths + self._reference.unstable_paths,
            validation=validation,
            curve=tuple(curve),
        )
        return Bundle(ensemble, provenance)

    def _learn(self) -> Iterator[None]:
        """Yields after each round."""
        oracle, rule = self._oracle, self._rule
        objective = Objective(self._settings.discount, self._settings.success_bonus)
        improving = self._settings.algorithm == "policy-iteration"
        share = _BEFORE_POLICY_ITERATION if improving else 1
        experience: list[Paths] = []
        for branches in max_iteration(self._max_iteration_rounds(share), oracle, rule, objective):
            if not experience:  # the warm-up
                self._contest.enter_constituents(branches)
            experience.append(branches)
            yield
        if improving:
            so_far = Paths.join(experience)
            yield from policy_iteration(self._rounds(), oracle, rule, so_far, self._rng, objective)

    def _max_iteration_rounds(self, share: float) -> Iterator[Round]:
        yield warm_up_round(self._fast, self._budget.seeds(_WARM_UP / self._count, self._rng))
        for rollouts, steps in self._rounds():
            this = spread_round(rollouts, steps, self._rng)
            if self._budget.spent >= self._budget.steps(share) or not this.seeds:
                return
            yield this

    def _rounds(self) -> Iterator[tuple[Rollouts, int]]:
        """Where each round runs, and the most steps that it may spend."""
        size = max(self._budget.steps(_ROUND), (_LEAST_ROUND + self._count) * self._horizon)
        while (left := self._budget.left) >= _LEAST_ROUND * self._horizon:
            finishing = left <= self._budget.steps(_ON_REFERENCE)
            yield self._reference if finishing else self._fast, min(size, left)


def _new_networks(constituents: Constituents, settings: TrainSettings) -> ValueNetworks:
    task, device = constituents.task, resolve_device(settings.device)
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(settings.seed)
        networks = ValueNetworks(task, len(constituents), _WIDTHS)
    # The value of a reward of 1 at every step.
    networks.unit.fill_((settings.discount ** np.arange(task.horizon)).sum())
    return networks.to(device)
