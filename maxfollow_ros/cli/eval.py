"""`maxfollow eval`."""

import os
import sys
from pathlib import Path

import tyro
from tqdm import tqdm

from maxfollow_ros.cli.flags import CommonFlags
from maxfollow_ros.errors import InputError
from maxfollow_ros.files import check_writable
from maxfollow_ros.settings import EvalSettings, UserPath


class Flags(CommonFlags, EvalSettings):
    """Score a bundle beside its constituents, on reference physics and on fresh episodes."""

    bundle: tyro.conf.Positional[UserPath]
    """The bundle's folder."""
    report: bool = True
    """Write a page with charts and a film of an episode."""
    report_file: UserPath | None = None
    """Where to write it; by default in the bundle, or if that is read-only, the current folder."""


def main(arguments: list[str]) -> None:
    """Print the scores, then write the report."""
    flags = Flags.parse("eval", arguments)

    from maxfollow_ros import jobs
    from maxfollow_ros.cli.table import print_scores

    page = _place_for_report(flags, jobs.EVALUATION_REPORT) if flags.report else None
    with tqdm(unit=" steps", unit_scale=True, leave=False, disable=None) as bar:

        def show(steps: int, total: int) -> None:
            bar.total = total
            bar.update(steps)

        findings = jobs.evaluate(flags, show)
    if flags.as_json:
        print(findings.scores.model_dump_json(), flush=True)
    else:
        print_scores(findings.scores, findings.bundle.ensemble.constituents.task)
    if page:
        jobs.write_report(findings, page)
        print(f"The report is {page}.", file=sys.stderr)


def _place_for_report(flags: Flags, name: str) -> Path:
    """Settled before the episodes run, so that none of them is run in vain."""
    bundle = flags.bundle
    is_open = bundle.is_dir() and os.access(bundle, os.W_OK)  # an installed one may not be
    usual = bundle / name if is_open else Path(f"{bundle.resolve().name}-{name}")
    page = flags.report_file or usual
    try:
        check_writable(page)
    except InputError as error:
        raise InputError(f"{error}. Choose a --report-file, or --no-report") from error
    return page
