"""One training run: how its budget of simulator steps is spent, from warm-up to selection."""

import copy
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import torch

from maxfollow_ros.ensemble.bundle import Bundle
from maxfollow_ros.ensemble.constituents import Constituents
from maxfollow_ros.ensemble.ensemble import Ensemble
from maxfollow_ros.ensemble.manifest import Provenance, Widths
from maxfollow_ros.ensemble.score import Score, Scores
from maxfollow_ros.ensemble.switching import SwitchingRule
from maxfollow_ros.ensemble.values import ValueNetworks, resolve_device
from maxfollow_ros.errors import InputError
from maxfollow_ros.learn.evaluation import outcomes, score_alone, score_switching
from maxfollow_ros.learn.max_iteration import Round, max_iteration, spread_round, warm_up_round
from maxfollow_ros.learn.network_oracle import NetworkOracle
from maxfollow_ros.learn.policy_iteration import policy_iteration
from maxfollow_ros.learn.returns import Objective
from maxfollow_ros.learn.rollouts import Paths, Rollouts, training_seeds
from maxfollow_ros.learn.selection import leaders, select
from maxfollow_ros.settings import TrainSettings
from maxfollow_ros.sim.interface import Simulator

# Shares of the budget.
_WARM_UP = 0.02
_BEFORE_POLICY_ITERATION = 0.04
_ON_REFERENCE = 0.05  # the last rounds of learning
_ROUND = 0.025
_CHECK, _BETWEEN_CHECKS = 0.012, 0.12
_FINAL = 0.06

_FINALISTS, _RIVALS = 3, 2  # rounds and constituents that meet in the final, on reference physics
_LEAST_ROUND = 2  # episodes' worth of steps, and one more for each constituent
_UPDATES = 250
_WIDTHS = Widths(shared=(192, 192), own=(16,))


class Progress(NamedTuple):
    """How far training is, and how its switcher did at the last check."""

    steps_spent: int = 0
    latest: Score | None = None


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
        self._constituents, self._settings, self._report = constituents, settings, report
        self._horizon = constituents.task.horizon
        least = (len(constituents) + _FINALISTS + _RIVALS) * self._horizon
        if settings.steps < least:
            raise InputError(f"steps must be at least {least:,} for {len(constituents)} policies")
        self._fast = Rollouts(fast, constituents, settings.hold, self._count)
        self._reference = Rollouts(reference, constituents, settings.hold, self._count)
        self._rule = SwitchingRule(hold=settings.hold, margin=settings.margin)
        self._objective = Objective(settings.discount, settings.success_bonus)
        self._rng = np.random.default_rng(settings.seed)
        self._oracle = NetworkOracle(self._new_networks(), _UPDATES, self._rng)
        self._final_seeds = self._seeds(_FINAL / (_FINALISTS + _RIVALS))
        self._check_seeds = self._seeds(_CHECK)
        self._progress = Progress()
        self._checked: dict[ValueNetworks, Score] = {}
        self._screened: dict[int, Score] = {}

    def run(self) -> Bundle:
        """Train, spending no more steps than the settings allow."""
        next_check = self._share(_BETWEEN_CHECKS)
        for _ in self._learn():
            due = self._progress.steps_spent >= next_check
            if due and self._left() >= len(self._check_seeds) * self._horizon + self._share(
                _ON_REFERENCE
            ):
                self._check()
                next_check = self._progress.steps_spent + self._share(_BETWEEN_CHECKS)
        ensemble, validation = self._final()
        provenance = Provenance(
            settings=self._settings.model_dump(
                mode="json", include=set(TrainSettings.model_fields) - {"out", "overwrite"}
            ),
            steps_spent=self._progress.steps_spent,
            unstable_paths=self._fast.unstable_paths + self._reference.unstable_paths,
            validation=validation,
        )
        return Bundle(ensemble, provenance)

    def _learn(self) -> Iterator[object]:
        """Yields after each round."""
        improving = self._settings.algorithm == "policy-iteration"
        experience: list[Paths] = []
        rounds = self._max_iteration_rounds(
            self._share(_BEFORE_POLICY_ITERATION if improving else 1)
        )
        for branches in max_iteration(rounds, self._oracle, self._rule, self._objective):
            if not experience:
                self._screen(branches)
            experience.append(branches)
            yield None
        if improving:
            yield from policy_iteration(
                self._rounds(),
                self._oracle,
                self._rule,
                Paths.join(experience),
                self._rng,
                self._objective,
            )

    def _max_iteration_rounds(self, until: int) -> Iterator[Round]:
        yield warm_up_round(self._fast, self._seeds(_WARM_UP / len(self._constituents)))
        for rollouts, budget in self._rounds():
            this = spread_round(rollouts, budget, self._rng)
            if self._progress.steps_spent >= until or not len(this.seeds):
                return
            yield this

    def _rounds(self) -> Iterator[tuple[Rollouts, int]]:
        size = max(self._share(_ROUND), (_LEAST_ROUND + len(self._constituents)) * self._horizon)
        while (left := self._left()) >= 2 * self._horizon:
            finishing = left <= self._share(_ON_REFERENCE)
            yield self._reference if finishing else self._fast, min(size, left)

    def _screen(self, warm_up: Paths) -> None:
        """Note how each constituent did alone."""
        followed = warm_up.choices[warm_up.steps == 0]
        returns, successes = outcomes(warm_up)
        for k in np.unique(followed).tolist():
            self._screened[k] = Score.of(returns[followed == k], successes[followed == k])

    def _check(self) -> None:
        networks = copy.deepcopy(self._oracle.networks)
        score = score_switching(self._fast, networks.values, self._rule, self._check_seeds)
        self._checked[networks] = score
        self._progress = self._progress._replace(latest=score)

    def _final(self) -> tuple[Ensemble, Scores]:
        """The last round and the best checked ones, against the best constituents."""
        last, seeds = self._oracle.networks, self._final_seeds
        finalists = {
            networks: score_switching(self._reference, networks.values, self._rule, seeds)
            for networks in (last, *leaders(self._checked, _FINALISTS - 1))
        }
        rivals = {
            k: score_alone(self._reference, k, seeds) for k in leaders(self._screened, _RIVALS)
        }
        named = {self._constituents.names[k]: score for k, score in rivals.items()}
        winner = select(finalists, rivals)
        if isinstance(winner, int):
            networks, rule, score = (
                last,
                self._rule.model_copy(update={"only": winner}),
                rivals[winner],
            )
        else:
            networks, rule, score = winner, self._rule, finalists[winner]
        return Ensemble(self._constituents, networks, rule), Scores(
            ensemble=score, constituents=named
        )

    def _new_networks(self) -> ValueNetworks:
        device = resolve_device(self._settings.device)
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(self._settings.seed)
            networks = ValueNetworks(self._constituents.task, len(self._constituents), _WIDTHS)
        # The value of a reward of 1 at every step.
        networks.unit.fill_((self._settings.discount ** np.arange(self._horizon)).sum())
        return networks.to(device)

    def _count(self, steps: int) -> None:
        self._progress = Progress(self._progress.steps_spent + steps, self._progress.latest)
        self._report(self._progress)

    def _share(self, share: float) -> int:
        return int(share * self._settings.steps)

    def _seeds(self, share: float) -> list[int]:
        """Seeds for as many episodes as a share of the budget pays for."""
        return training_seeds(max(self._share(share) // self._horizon, 1), self._rng)

    def _left(self) -> int:
        """The steps that learning may still spend."""
        final = (_FINALISTS + _RIVALS) * len(self._final_seeds) * self._horizon
        return self._settings.steps - final - self._progress.steps_spent
