"""Scores as a table on the terminal."""

import rich
from rich.table import Column, Table
from rich.text import Text

from maxfollow_ros.ensemble.score import Scores


def print_scores(scores: Scores, title: str) -> None:
    """The ensemble, then each constituent. Names go in as `Text`, so they are never markup."""
    figures = (Column(name, justify="right") for name in ("success", "return", "episodes"))
    table = Table(Column(overflow="fold"), *figures, title=Text(title), box=None)
    for name, score in [("ensemble", scores.ensemble), *scores.constituents.items()]:
        table.add_row(
            Text(name),
            f"{score.success:.2f}",
            f"{score.mean_return:.1f} ± {score.return_error:4.1f}",
            f"{score.episodes}" + (f" (and {score.unstable} unstable)" if score.unstable else ""),
        )
    rich.print(table)
