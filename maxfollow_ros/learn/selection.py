"""Choosing what to ship: a round's networks, or a single constituent if none of them beats it."""

import copy
import heapq
from collections.abc import Mapping
from typing import TypeVar

import numpy as np

from maxfollow_ros.ensemble.ensemble import Ensemble
from maxfollow_ros.ensemble.score import Score, Scores
from maxfollow_ros.ensemble.switching import SwitchingRule
from maxfollow_ros.ensemble.values import ValueNetworks
from maxfollow_ros.learn.evaluation import outcomes, score_alone, score_switching
from maxfollow_ros.learn.rollouts import Paths, Rollouts

_ROUNDS, _RIVALS = 3, 2
FINALISTS = _ROUNDS + _RIVALS

Key = TypeVar("Key")


class Contest:
    """Keeps cheap scores of rounds and constituents, then lets the best few meet in a final."""

    def __init__(self, rule: SwitchingRule) -> None:
        self._rule = rule
        self._rounds: dict[ValueNetworks, Score] = {}
        self._constituents: dict[int, Score] = {}

    def enter_constituents(self, episodes: Paths) -> None:
        """Score whole episodes, each of which followed one constituent."""
        followed = episodes.choices[episodes.steps == 0]
        returns, successes = outcomes(episodes)
        for k in np.unique(followed).tolist():
            self._constituents[k] = Score.of(returns[followed == k], successes[followed == k])

    def enter_round(self, networks: ValueNetworks, rollouts: Rollouts, seeds: list[int]) -> Score:
        """Score the networks as they are now, and keep a copy."""
        score = score_switching(rollouts, networks.values, self._rule, seeds)
        self._rounds[copy.deepcopy(networks)] = score
        return score

    def final(
        self, last: ValueNetworks, rollouts: Rollouts, seeds: list[int]
    ) -> tuple[Ensemble, Scores]:
        """The winner among the last round, the best entered rounds and the best constituents."""
        constituents, rule = rollouts.constituents, self._rule
        rounds = {
            networks: score_switching(rollouts, networks.values, rule, seeds)
            for networks in (last, *_leaders(self._rounds, _ROUNDS - 1))
        }
        rivals = {k: score_alone(rollouts, k, seeds) for k in _leaders(self._constituents, _RIVALS)}
        winner = select(rounds, rivals)
        if isinstance(winner, int):
            ensemble = Ensemble(constituents, last, rule.model_copy(update={"only": winner}))
            best = rivals[winner]
        else:
            ensemble, best = Ensemble(constituents, winner, rule), rounds[winner]
        named = {constituents.names[k]: score for k, score in rivals.items()}
        return ensemble, Scores(ensemble=best, constituents=named)


def select(switchers: Mapping[Key, Score], constituents: Mapping[int, Score]) -> Key | int:
    """The best of those that succeed as often as every constituent. Constituents win ties."""
    least_success = max(score.success for score in constituents.values())
    candidates: list[tuple[Key | int, Score]] = [*constituents.items(), *switchers.items()]
    eligible = {key: score for key, score in candidates if score.success >= least_success}
    return _leaders(eligible, 1)[0]


def _leaders(scores: Mapping[Key, Score], count: int) -> list[Key]:
    """The best few, best first. Success and a relative return count alike."""
    largest = max((abs(score.mean_return) for score in scores.values()), default=0) or 1
    merit = {key: score.success + score.mean_return / largest for key, score in scores.items()}
    return heapq.nlargest(count, merit, merit.__getitem__)
