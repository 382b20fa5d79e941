"""What `import maxfollow_ros` offers. A mistake raises `InputError`, which names its cause."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from maxfollow_ros import jobs
from maxfollow_ros.ensemble.bundle import load_bundle
from maxfollow_ros.ensemble.ensemble import Ensemble
from maxfollow_ros.ensemble.score import Scores
from maxfollow_ros.files import check_writable, user_path, validate
from maxfollow_ros.learn.budget import Progress
from maxfollow_ros.settings import Device, EvalSettings, TrainSettings

Source = str | Path | Callable[..., Any]


def train(
    task: str | Path,
    policy: Source | Sequence[Source] = (),
    *,
    out: str | Path,
    on_progress: Callable[[Progress], object] = lambda _: None,
    **settings: Any,
) -> Ensemble:
    """Learn a value for each policy, and save the ensemble that follows the best.

    Args:
        task: A task's name, a cell's YAML file, or `gym:<id>`.
        policy: Files, bundles, skills' names and module-level functions. By default, every skill.
        out: The folder to save the bundle in.
        on_progress: Called at every step. It may raise, to cancel.
        settings: The other flags of `maxfollow train`, such as `steps` and `seed`.
    """
    several = policy if isinstance(policy, Sequence) and not isinstance(policy, str) else [policy]
    sources = [_as_text(each) for each in several]
    given = settings | {"task": str(task), "policy": sources, "out": out}
    return jobs.train(validate(given, TrainSettings, "train"), on_progress).ensemble


def load(bundle: str | Path, *, device: Device = "auto", allow_imports: bool = False) -> Ensemble:
    """Open a bundle. One that names Python functions needs `allow_imports`, as they are code."""
    return load_bundle(bundle, device, allow_imports).ensemble


def evaluate(bundle: str | Path, *, report: str | Path | None = None, **settings: Any) -> Scores:
    """Score a bundle beside its constituents, on fresh episodes.

    Args:
        bundle: Its folder.
        report: An HTML page to write.
        settings: The other flags of `maxfollow eval`, such as `episodes` and `seed`.
    """
    checked = validate(settings | {"bundle": bundle}, EvalSettings, "evaluate")
    if report:
        check_writable(user_path(report))
    findings = jobs.evaluate(checked, lambda steps, total: None)
    if report:
        jobs.write_report(findings, user_path(report))
    return findings.scores


def _as_text(source: Source) -> str:
    if callable(source):
        return f"{source.__module__}:{getattr(source, '__qualname__', source)}"
    return str(source)
