"""Whole jobs, from settings to results. The command line and the trainer node both call these."""

from collections.abc import Callable

import torch

from maxfollow_ros.ensemble.bundle import Bundle, check_destination, save_bundle
from maxfollow_ros.ensemble.constituents import load_constituents
from maxfollow_ros.ensemble.ensemble import Ensemble
from maxfollow_ros.ensemble.score import Scores
from maxfollow_ros.learn.budget import Progress
from maxfollow_ros.learn.evaluation import score_alone, score_switching
from maxfollow_ros.learn.rollouts import Rollouts
from maxfollow_ros.learn.training import Training
from maxfollow_ros.settings import TrainSettings
from maxfollow_ros.sim.composuite.description import recognise
from maxfollow_ros.sim.composuite.simulator import CompoSuite


def train(settings: TrainSettings, report: Callable[[Progress], object] = lambda _: None) -> Bundle:
    """Train and save a bundle. `report` is called at every step; it may raise, to cancel."""
    check_destination(settings.out, settings.overwrite)
    fast = CompoSuite(settings.task, "fast", settings.threads)
    reference = CompoSuite(settings.task, "reference", settings.threads)
    constituents = load_constituents(fast.spec, settings.policy, settings.allow_imports)
    # These networks are too small for torch's threads to pay, and they would spin on the cores.
    torch.set_num_threads(1)
    bundle = Training(constituents, fast, reference, settings, report).run()
    save_bundle(bundle, settings.out, settings.overwrite)
    return bundle


def evaluate(
    ensemble: Ensemble, seeds: range, on_steps: Callable[[int], object] = lambda _: None
) -> Scores:
    """Score an ensemble and each of its constituents on reference physics, on the same seeds."""
    constituents = ensemble.constituents
    torch.set_num_threads(1)
    rollouts = Rollouts(
        CompoSuite(recognise(constituents.task)), constituents, ensemble.rule.hold, on_steps
    )
    return Scores(
        ensemble=score_switching(rollouts, ensemble.networks.values, ensemble.rule, seeds),
        constituents={
            name: score_alone(rollouts, k, seeds) for k, name in enumerate(constituents.names)
        },
    )
