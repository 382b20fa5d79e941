"""`maxfollow eval`."""

import sys

import tyro
from tqdm import tqdm

from maxfollow_ros.cli.flags import CommonFlags
from maxfollow_ros.cli.table import print_scores
from maxfollow_ros.settings import EvalSettings, UserPath


class Flags(CommonFlags, EvalSettings):
    """Score a bundle beside its constituents, on reference physics and on fresh episodes."""

    bundle: tyro.conf.Positional[UserPath]
    """The bundle's folder."""
    report: bool = True
    """Write a page with charts and a film of an episode."""
    report_file: UserPath | None = None
    """Where to write it; by default evaluation.html beside the bundle."""


def main(arguments: list[str]) -> None:
    """Print the scores, then write the report."""
    flags = Flags.parse("eval", arguments)

    from maxfollow_ros import jobs

    with tqdm(unit=" steps", unit_scale=True, leave=False, disable=None) as bar:

        def show(steps: int, total: int) -> None:
            bar.total = total
            bar.update(steps)

        findings = jobs.evaluate(flags, show)
    if flags.as_json:
        print(findings.scores.model_dump_json(), flush=True)
    else:
        print_scores(findings.scores, findings.bundle.ensemble.constituents.task)
    if flags.report:
        page = flags.report_file or flags.bundle / jobs.EVALUATION_REPORT
        jobs.write_report(findings, page)
        print(f"The report is {page}.", file=sys.stderr)
