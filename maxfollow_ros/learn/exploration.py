"""Where policy iteration spends its steps: on new episodes, and on detours from recent ones."""

import numpy as np

from maxfollow_ros.arrays import Floats, Ints
from maxfollow_ros.ensemble.switching import NOBODY
from maxfollow_ros.learn.rollouts import Chooser, Moment, Paths, Rollouts, Snapshots, training_seeds

_EPISODE_SHARE = 0.4  # of the steps; the rest go to detours
_EPISODE_LENGTH = 0.6  # of the horizon; detours reach the rest
_DETOUR_CHOICES = 8
_STRAY_IN_EPISODE, _STRAY_IN_DETOUR = 0.05, 0.15  # chance of a random choice
_STAY_ASTRAY = 0.5  # chance of keeping it for one more choice
_REWARD_LEVELS = 20
_RARITY = 0.7  # 1 would start equally many detours at each level of reward
_SOLVED_WEIGHT = 0.1


def explore(
    rollouts: Rollouts, switcher: Chooser, recent: Paths, budget: int, rng: np.random.Generator
) -> Paths:
    """Follow the switcher, with some random choices, for at most `budget` steps."""
    episode_length = rollouts.whole_choices(_EPISODE_LENGTH * rollouts.horizon)
    detour_length = rollouts.whole_choices(_DETOUR_CHOICES * rollouts.hold)
    episodes = max(int(_EPISODE_SHARE * budget) // episode_length, 1)
    detours = (budget - episodes * episode_length) // detour_length

    weights = _interest(recent)
    forks = recent.snapshots(rng.choice(len(weights), detours, p=weights / weights.sum()))
    resets = rollouts.reset(training_seeds(episodes, rng))
    starts = Snapshots(np.r_[resets.states, forks.states], np.r_[resets.steps, forks.steps])
    is_detour = np.arange(episodes + detours) >= episodes
    stray_chance = np.where(is_detour, _STRAY_IN_DETOUR, _STRAY_IN_EPISODE)
    astray = np.zeros_like(is_detour)

    def choose(now: Moment) -> Ints:
        count = len(now.paths)
        stays = astray[now.paths] & (rng.random(count) < _STAY_ASTRAY)
        sets_out = is_detour[now.paths] & (now.incumbents == NOBODY)
        strays = sets_out | (rng.random(count) < stray_chance[now.paths])
        astray[now.paths] = stays | strays
        at_random = rng.integers(len(rollouts.constituents), size=count)
        return np.select([stays, strays], [now.incumbents, at_random], switcher(now))

    return rollouts.run(
        starts, choose, starts.steps + np.where(is_detour, detour_length, episode_length)
    )


def _interest(paths: Paths) -> Floats:
    """How much each row deserves a detour: more at a rarely seen reward, less once solved."""
    level = np.digitize(paths.rewards, np.histogram_bin_edges(paths.rewards, _REWARD_LEVELS))
    is_open = paths.choices != NOBODY
    rarity = (np.bincount(level, is_open)[level] + 10) ** -_RARITY
    return is_open * rarity * np.where(paths.successes > 0, _SOLVED_WEIGHT, 1)
