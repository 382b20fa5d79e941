"""Where policy iteration spends its steps: on new episodes, and on detours from recent ones."""

import numpy as np

from maxfollow_ros.arrays import Floats, Ints
from maxfollow_ros.ensemble.features import regions
from maxfollow_ros.ensemble.switching import NOBODY
from maxfollow_ros.learn.paths import Paths, Snapshots
from maxfollow_ros.learn.rollouts import Chooser, Moment, Rollouts, training_seeds

_EPISODE_SHARE = 0.4  # of the steps; the rest go to detours
_EPISODE_LENGTH = 0.6  # of the horizon; detours reach the rest
_DETOUR_CHOICES = 12
_MENDING_SHARE = 0.6  # of the detours
_STRAY_IN_EPISODE, _STRAY_IN_DETOUR = 0.05, 0.15  # chance of a random choice
_PROSPECT_CHOICES = 5  # a state is judged by the best that follows within this many
_LEVELS = 20
_RARITY = 0.7  # 1 would start equally many detours from the rare as from the common
_SOLVED_WEIGHT = 0.1


def explore(
    rollouts: Rollouts, switcher: Chooser, recent: Paths, budget: int, rng: np.random.Generator
) -> Paths:
    """Follow the switcher, with some random choices, for at most `budget` steps."""
    if not rollouts.has_snapshots:
        return _episodes(rollouts, switcher, budget // rollouts.horizon, rollouts.horizon, rng)
    episode_length = rollouts.whole_choices(_EPISODE_LENGTH * rollouts.horizon)
    detour_length = rollouts.whole_choices(_DETOUR_CHOICES * rollouts.hold)
    episodes = max(int(_EPISODE_SHARE * budget) // episode_length, 1)
    detours = (budget - episodes * episode_length) // detour_length
    new = _episodes(rollouts, switcher, episodes, episode_length, rng)

    # Detours from the new episodes mend the switcher's own faults; the others look further ahead.
    mending = int(_MENDING_SHARE * detours)
    near = _forks(rollouts, new, mending, rng)
    far = _forks(rollouts, recent, detours - mending, rng)
    starts = Snapshots(np.r_[near.states, far.states], np.r_[near.steps, far.steps])
    choose = _straying(rollouts, switcher, detours, _STRAY_IN_DETOUR, rng, at_once=True)
    return Paths.join([new, rollouts.run(starts, choose, starts.steps + detour_length, rng)])


def _episodes(
    rollouts: Rollouts, switcher: Chooser, count: int, length: int, rng: np.random.Generator
) -> Paths:
    resets = rollouts.reset(training_seeds(count, rng))
    choose = _straying(rollouts, switcher, count, _STRAY_IN_EPISODE, rng, at_once=False)
    return rollouts.run(resets, choose, resets.steps + length, rng)


def _straying(
    rollouts: Rollouts,
    switcher: Chooser,
    paths: int,
    chance: float,
    rng: np.random.Generator,
    *,
    at_once: bool,
) -> Chooser:
    """The switcher with random choices. With `at_once`, every path begins with one."""
    # Some paths stray for long: a constituent may need many choices in a row to show its worth.
    stay_chance = np.sqrt(rng.random(paths))
    astray, constituents = np.zeros(paths, bool), len(rollouts.constituents)

    def choose(now: Moment) -> Ints:
        assert now.rng
        count = len(now.paths)
        stays = astray[now.paths] & (now.rng.random(count) < stay_chance[now.paths])
        strays = (now.rng.random(count) < chance) | (at_once & (now.incumbents == NOBODY))
        astray[now.paths] = stays | strays
        at_random = now.rng.integers(constituents, size=count)
        return np.select([stays, strays], [now.incumbents, at_random], switcher(now))

    return choose


def _forks(rollouts: Rollouts, recent: Paths, count: int, rng: np.random.Generator) -> Snapshots:
    weights = _interest(recent, regions(rollouts.simulator.spec, recent.observations))
    states, steps = recent.snapshots(rng.choice(len(weights), count, p=weights / weights.sum()))
    # Turning the clock back gives a state that was found late the time to lead somewhere.
    latest = rng.uniform(0.2, 1.2, count) * rollouts.horizon // rollouts.hold * rollouts.hold
    return Snapshots(states, np.minimum(steps, latest.astype(int)))


def _interest(paths: Paths, region: Ints) -> Floats:
    """How much each row deserves a detour.

    Rows are grouped by their prospects. Rare groups and promising ones get more than their share,
    and within a group, so do rarely visited regions.
    """
    is_open, solved, prospect = paths.choices != NOBODY, paths.successes > 0, _prospects(paths)
    group = 2 * (prospect * _LEVELS).astype(int) + solved
    size = np.bincount(group, is_open)[group]
    novelty = is_open * np.bincount(region)[region] ** -_RARITY
    share = novelty / np.bincount(group, novelty)[group].clip(min=1e-9)
    total = size * (size + 10) ** -_RARITY * (prospect + 0.1) * np.where(solved, _SOLVED_WEIGHT, 1)
    return share * total


def _prospects(paths: Paths) -> Floats:
    """The best reward soon after each row, scaled into [0, 1], where a success is 1."""
    scaled = (paths.rewards - paths.rewards.min()) / (np.ptp(paths.rewards) or 1)
    prospect = np.where(paths.successes > 0, 1, 0.9 * scaled)
    for _ in range(_PROSPECT_CHOICES):
        prospect = np.maximum(prospect, np.roll(prospect, -1)) * (paths.choices != NOBODY)
    return prospect
