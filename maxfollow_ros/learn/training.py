"""One training run, from warm-up to selection, which can be saved after any round."""

import copy
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch

from maxfollow_ros.arrays import under
from maxfollow_ros.ensemble.bundle import Bundle
from maxfollow_ros.ensemble.ensemble import Ensemble
from maxfollow_ros.ensemble.manifest import Provenance, Widths
from maxfollow_ros.ensemble.score import Check, Score
from maxfollow_ros.ensemble.switching import SwitchingRule
from maxfollow_ros.ensemble.values import ValueNetworks, resolve_device
from maxfollow_ros.errors import InputError
from maxfollow_ros.learn.budget import Progress
from maxfollow_ros.learn.checkpoint import Lesson, Saved, Standing
from maxfollow_ros.learn.evaluation import outcomes, play_ensemble
from maxfollow_ros.learn.max_iteration import Round, max_iteration
from maxfollow_ros.learn.network_oracle import NetworkOracle
from maxfollow_ros.learn.paths import Paths
from maxfollow_ros.learn.policy_iteration import policy_iteration
from maxfollow_ros.learn.returns import Objective
from maxfollow_ros.learn.rollouts import Rollouts
from maxfollow_ros.learn.schedule import BEFORE_POLICY_ITERATION, Schedule
from maxfollow_ros.learn.selection import RIVALS, ROUNDS, final, leaders
from maxfollow_ros.settings import TrainSettings

_UPDATES = 250
_WIDTHS = Widths(shared=(192, 192), own=(16,))


class Training:
    """Spends no more steps than the settings allow.

    Args:
        fast: Where most of the learning runs.
        reference: Where the rest and the selection run. It may be `fast` itself.
        settings: How to learn.
        report: Told of every step. It may raise, to cancel.
        saved: A run to go on from.
    """

    def __init__(
        self,
        fast: Rollouts,
        reference: Rollouts,
        settings: TrainSettings,
        report: Callable[[Progress], object] = lambda _: None,
        saved: Saved | None = None,
    ) -> None:
        self._fast, self._reference, self._settings = fast, reference, settings
        self._constituents = fast.constituents
        self._rule = SwitchingRule(hold=settings.hold, margin=settings.margin)
        self._rng = np.random.default_rng(settings.seed)
        self._schedule = Schedule(fast, reference, settings.steps, self._rng, report)
        networks = self._new_networks(saved.standing.widths if saved else _WIDTHS)
        self._oracle = NetworkOracle(networks, _UPDATES, self._rng)
        self._lessons: list[Lesson] = []
        self._checked: list[tuple[Check, ValueNetworks]] = []
        self._warm_up: dict[str, Score] = {}
        if saved:
            self._restore(saved)

    def run(self, save: Callable[[Saved], object] = lambda _: None) -> tuple[Bundle, Paths]:
        """The bundle, and some of its validation episodes. `save` is called after each round."""
        for lesson in self._learn():
            self._lessons.append(lesson)
            self._schedule.end_round()
            self._warm_up = self._warm_up or self._score_warm_up(lesson.paths)
            if self._schedule.is_check_due(self._checked[-1][0].steps if self._checked else 0):
                self._check()
            save(self._saved())
        return self._select()

    def _learn(self) -> Iterator[Lesson]:
        oracle, rule, lessons = self._oracle, self._rule, self._lessons
        objective = Objective(self._settings.discount, self._settings.success_bonus)
        improving = self._settings.algorithm == "policy-iteration"
        earlier = [lesson.examples for lesson in lessons if lesson.examples is not None]
        if len(earlier) == len(lessons):
            rounds = self._max_iteration_rounds(BEFORE_POLICY_ITERATION if improving else 1)
            for branches, examples in max_iteration(rounds, oracle, rule, objective, earlier):
                yield Lesson(branches, examples)
        if improving:
            start = Paths.join([each.paths for each in lessons if each.examples is not None])
            history = [start, *(each.paths for each in lessons if each.examples is None)]
            steps = self._schedule.rounds()
            for paths in policy_iteration(steps, oracle, rule, history, self._rng, objective):
                yield Lesson(paths)

    def _max_iteration_rounds(self, share: float) -> Iterator[Round]:
        if not self._lessons:
            yield self._schedule.warm_up()
        yield from self._schedule.spread_rounds(share)

    def _score_warm_up(self, episodes: Paths) -> dict[str, Score]:
        """Path i followed constituent i mod K. One that never stayed stable gets no score."""
        names = self._constituents.names
        count = -(-(episodes.path.max() + 1) // len(names)) * len(names)
        by_constituent = outcomes(episodes, count).reshape(2, -1, len(names)).transpose(2, 0, 1)
        return {
            name: Score.of(*found)
            for name, found in zip(names, by_constituent, strict=True)
            if not np.isnan(found).all()
        }

    def _check(self) -> None:
        networks, budget = copy.deepcopy(self._oracle.networks), self._schedule.budget
        seeds = self._schedule.check_seeds
        budget.latest = play_ensemble(self._fast, self._ensemble(networks), seeds).score
        self._checked.append((Check(steps=budget.spent, score=budget.latest), networks))

    def _select(self) -> tuple[Bundle, Paths]:
        best = leaders({networks: check.score for check, networks in self._checked}, ROUNDS - 1)
        switchers = [self._ensemble(networks) for networks in (self._oracle.networks, *best)]
        rivals = [self._constituents.names.index(name) for name in leaders(self._warm_up, RIVALS)]
        winner = final(switchers, rivals, self._reference, self._schedule.final_seeds)
        provenance = Provenance(
            settings=self._settings.recipe(), validation=winner.scores, **self._record()
        )
        return Bundle(winner.ensemble, provenance), winner.episodes

    def _record(self) -> dict[str, Any]:
        """What both a checkpoint and a bundle keep."""
        return {
            "steps_spent": self._schedule.budget.spent,
            "unstable_paths": sum(each.unstable_paths for each in {self._fast, self._reference}),
            "curve": tuple(check for check, _ in self._checked),
            "warm_up": self._warm_up,
        }

    def _identity(self) -> dict[str, Any]:
        """Files count by what they hold, so they may move between the two parts of a run."""
        task = self._constituents.task.model_dump(mode="json", exclude_defaults=True)
        return self._settings.recipe() | {"task": task, "policy": self._constituents.digest}

    def _saved(self) -> Saved:
        tensors = self._oracle.tensors()
        for index, (_, networks) in enumerate(self._checked):
            tensors |= networks.state_dict(prefix=f"checked.{index}.")
        standing = Standing(
            identity=self._identity(),
            widths=self._oracle.networks.widths,
            rounds=len(self._lessons),
            rng=dict[str, Any](self._rng.bit_generator.state),
            fill=self._schedule.fill,
            **self._record(),
        )
        return Saved(standing, tensors, self._lessons)

    def _restore(self, saved: Saved) -> None:
        standing, now = saved.standing, self._identity()
        if changed := [key for key, then in standing.identity.items() if now[key] != then]:
            raise InputError(f"the unfinished run had another {' and '.join(changed)}")
        self._rng.bit_generator.state = standing.rng
        self._oracle.restore(saved.tensors)
        self._lessons, self._warm_up = list(saved.lessons), standing.warm_up
        self._schedule.budget.spent, self._schedule.fill = standing.steps_spent, standing.fill
        self._schedule.rounds_run = standing.rounds
        self._fast.unstable_paths = standing.unstable_paths
        for index, check in enumerate(standing.curve):
            networks = copy.deepcopy(self._oracle.networks)
            networks.load_state_dict(under(f"checked.{index}.", saved.tensors))
            self._checked.append((check, networks))
            self._schedule.budget.latest = check.score

    def _ensemble(self, networks: ValueNetworks) -> Ensemble:
        return Ensemble(self._constituents, networks, self._rule)

    def _new_networks(self, widths: Widths) -> ValueNetworks:
        task, settings = self._constituents.task, self._settings
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(settings.seed)
            networks = ValueNetworks(task, len(self._constituents), widths)
        # The value of a reward of 1 at every step.
        networks.unit.fill_((settings.discount ** np.arange(task.horizon)).sum())
        return networks.to(resolve_device(settings.device))
