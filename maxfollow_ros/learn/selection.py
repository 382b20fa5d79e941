"""Choosing what to ship: a round's networks, or a single constituent if none of them beats it."""

import heapq
from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from maxfollow_ros.ensemble.ensemble import Ensemble
from maxfollow_ros.ensemble.score import Score, Scores
from maxfollow_ros.learn.evaluation import Episodes, play_alone, play_ensemble
from maxfollow_ros.learn.paths import Paths
from maxfollow_ros.learn.rollouts import Rollouts

ROUNDS, RIVALS = 3, 2  # the finalists
_CLEAR_LEAD = 2  # standard errors

Key = TypeVar("Key")


class Winner(NamedTuple):
    """What a final chose, the scores that it chose by, and some of the winner's episodes."""

    ensemble: Ensemble
    scores: Scores
    episodes: Paths


def final(
    switchers: Sequence[Ensemble], rivals: Sequence[int], rollouts: Rollouts, seeds: list[int]
) -> Winner:
    """Let some ensembles and some of their constituents meet on the same episodes."""
    switching = [play_ensemble(rollouts, ensemble, seeds) for ensemble in switchers]
    alone = {k: play_alone(rollouts, k, seeds) for k in rivals}
    switches, index = select(switching, alone)
    if switches:
        ensemble, episodes = switchers[index], switching[index]
    else:
        constituents, networks = rollouts.constituents, switchers[0].networks
        rule = switchers[0].rule.model_copy(update={"only": index})
        ensemble, episodes = Ensemble(constituents, networks, rule), alone[index]
    named = {rollouts.constituents.names[k]: each.score for k, each in alone.items()}
    return Winner(ensemble, Scores(ensemble=episodes.score, constituents=named), episodes.sample)


def select(switching: Sequence[Episodes], alone: Mapping[int, Episodes]) -> tuple[bool, int]:
    """Whether the winner switches, and its index among its kind.

    It is the best of those that succeed as often as every constituent. A switcher that succeeds no
    more often than they do must also earn clearly more, as luck would else pick a worse one.
    """
    most = max(each.score.success for each in alone.values())
    rivals = {(False, k): each for k, each in alone.items() if each.score.success == most}
    eligible = rivals | {
        (True, index): each
        for index, each in enumerate(switching)
        if each.score.success > most
        or (each.score.success == most and all(_leads(each, rival) for rival in rivals.values()))
    }
    return leaders({key: each.score for key, each in eligible.items()}, 1)[0]


def leaders(scores: Mapping[Key, Score], count: int) -> list[Key]:
    """The best few, best first. Success and a relative return count alike."""
    largest = max((abs(score.mean_return) for score in scores.values()), default=0) or 1
    merit = {key: score.success + score.mean_return / largest for key, score in scores.items()}
    return heapq.nlargest(count, merit, merit.__getitem__)


def _leads(switcher: Episodes, rival: Episodes) -> bool:
    """Comparing seed by seed removes the luck of the start."""
    leads = switcher.returns - rival.returns
    if np.isnan(leads).all():
        return False
    lead = Score.of(leads, switcher.successes)
    return lead.mean_return > _CLEAR_LEAD * lead.return_error
