"""Choosing what to ship: a round's networks, or a single constituent if none of them beats it."""

import heapq
from collections.abc import Mapping
from typing import TypeVar

from maxfollow_ros.ensemble.score import Score

Key = TypeVar("Key")


def leaders(scores: Mapping[Key, Score], count: int) -> list[Key]:
    """The best few, best first. Success and a relative return count alike."""
    largest = max((abs(score.mean_return) for score in scores.values()), default=0) or 1
    return heapq.nlargest(
        count, scores, lambda key: scores[key].success + scores[key].mean_return / largest
    )


def select(switchers: Mapping[Key, Score], constituents: Mapping[int, Score]) -> Key | int:
    """The best of those that succeed as often as every constituent. Constituents win ties."""
    least_success = max(score.success for score in constituents.values())
    candidates: list[tuple[Key | int, Score]] = [*constituents.items(), *switchers.items()]
    return leaders({key: score for key, score in candidates if score.success >= least_success}, 1)[
        0
    ]
