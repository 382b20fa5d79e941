"""Scores as a table on the terminal."""

import rich
from rich.table import Column, Table
from rich.text import Text

from maxfollow_ros.ensemble.score import Scores
from maxfollow_ros.task_spec import TaskSpec


def print_scores(scores: Scores, task: TaskSpec) -> None:
    """The ensemble, then each constituent. Names go in as `Text`, so they are never markup."""
    first = int(not scores.has_success(task))
    figures = (Column(name, justify="right") for name in ("success", "return", "episodes")[first:])
    table = Table(Column(overflow="fold"), *figures, title=Text(task.name), box=None)
    for name, score in [("ensemble", scores.ensemble), *scores.constituents.items()]:
        cells = (
            f"{score.success:.2f}",
            f"{score.mean_return:.4g} ± {score.return_error:4.2g}"
            if abs(score.mean_return) < 1
            else f"{score.mean_return:.1f} ± {score.return_error:4.1f}",
            f"{score.episodes}" + (f" (and {score.unstable} unstable)" if score.unstable else ""),
        )
        table.add_row(Text(name), *cells[first:])
    rich.print(table)
