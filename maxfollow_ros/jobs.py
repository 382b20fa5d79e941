"""Whole jobs, from settings to results. The command line, the trainer and the API call these."""

import contextlib
import functools
import importlib.util
from collections.abc import Callable, Iterator
from pathlib import Path

import torch

from maxfollow_ros.ensemble.bundle import Bundle, check_destination, load_bundle, save_bundle
from maxfollow_ros.ensemble.constituents import Constituents, load_constituents
from maxfollow_ros.ensemble.manifest import MANIFEST
from maxfollow_ros.ensemble.score import Scores
from maxfollow_ros.errors import InputError
from maxfollow_ros.learn.budget import Progress
from maxfollow_ros.learn.checkpoint import Checkpoint
from maxfollow_ros.learn.evaluation import play_alone, play_ensemble
from maxfollow_ros.learn.rollouts import Rollouts
from maxfollow_ros.learn.training import Training
from maxfollow_ros.report.findings import Findings
from maxfollow_ros.settings import EvalSettings, TrainSettings
from maxfollow_ros.sim.catalogue import describe_task, imports_code, make_simulator
from maxfollow_ros.sim.composuite.physics import Physics

TRAINING_REPORT, EVALUATION_REPORT = "report.html", "evaluation.html"


@contextlib.contextmanager
def _one_torch_thread() -> Iterator[None]:
    """These networks are too small for torch's threads to pay, and they would spin on the cores."""
    callers = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(callers)


@_one_torch_thread()
def train(settings: TrainSettings, report: Callable[[Progress], object] = lambda _: None) -> Bundle:
    """Train and save a bundle. `report` is called at every step; it may raise, to cancel."""
    out, checkpoint = settings.out, Checkpoint(settings.out)
    check_destination(out, settings.overwrite)
    if settings.report and not settings.overwrite and (out / TRAINING_REPORT).exists():
        raise InputError(f"{out} already holds a {TRAINING_REPORT}: move it, or overwrite")
    task = describe_task(settings.task, settings.horizon)
    constituents = load_constituents(task, settings.policy, settings.allow_imports)
    with checkpoint.claimed():
        if checkpoint.exists() and not (settings.resume or settings.overwrite):
            raise InputError(f"{out} holds an unfinished run: resume it, or overwrite")
        saved = checkpoint.load() if settings.resume and checkpoint.exists() else None
        with _rollouts(constituents, settings.hold, settings.threads, settings.ray) as on:
            reference = on("reference")
            fast = on("fast") if task.cell else reference
            training = Training(fast, reference, settings, report, saved)
            bundle, episodes = training.run(checkpoint.save)
        replaces = (out / MANIFEST).exists()
        save_bundle(bundle, out, settings.overwrite)
    if replaces:
        for name in (TRAINING_REPORT, EVALUATION_REPORT):  # they describe the old bundle
            (out / name).unlink(missing_ok=True)
    if settings.report:
        findings = Findings(bundle, bundle.training.validation, episodes, is_fresh=False)
        write_report(findings, out / TRAINING_REPORT)
    return bundle


@_one_torch_thread()
def evaluate(settings: EvalSettings, report: Callable[[int, int], object]) -> Findings:
    """Score a bundle and each of its constituents on reference physics, on the same seeds.

    `report` is told of the steps just taken, and of the most that there will be in all.
    """
    bundle = load_bundle(settings.bundle, settings.device, settings.allow_imports)
    ensemble, constituents = bundle.ensemble, bundle.ensemble.constituents
    if imports_code(constituents.task) and not settings.allow_imports:
        raise InputError(f"{constituents.task.name} imports a module, which needs --allow-imports")
    seeds = range(settings.seed, settings.seed + settings.episodes)
    total = (len(constituents) + 1) * len(seeds) * constituents.task.horizon
    with _rollouts(constituents, ensemble.rule.hold, settings.threads, settings.ray) as on:
        rollouts = on("reference")
        rollouts.on_steps = lambda steps: report(steps, total)
        own = play_ensemble(rollouts, ensemble, seeds)
        alone = {
            name: play_alone(rollouts, k, seeds).score for k, name in enumerate(constituents.names)
        }
    scores = Scores(ensemble=own.score, constituents=alone)
    return Findings(bundle, scores, own.sample, is_fresh=True)


def write_report(findings: Findings, path: Path) -> None:
    """Write the HTML page."""
    from maxfollow_ros.report.page import write_page  # matplotlib takes half a second to import

    write_page(findings, path)


@contextlib.contextmanager
def _rollouts(
    constituents: Constituents, hold: int, threads: int, ray: str
) -> Iterator[Callable[[Physics], Rollouts]]:
    """Makes rollouts on either physics, here or on a cluster."""
    simulator = functools.partial(make_simulator, constituents.task)
    if not ray:
        yield lambda physics: Rollouts(simulator(physics, threads), constituents, hold)
        return
    if not importlib.util.find_spec("ray"):
        raise InputError("Ray is not installed: install this package's `ray` extra")
    from maxfollow_ros.learn.cluster import ClusterRollouts, connected

    with connected(ray):
        yield lambda physics: ClusterRollouts(
            functools.partial(simulator, physics, threads=1), constituents, hold
        )
