"""A report's charts, as SVG. They hold no names from users: a constituent is its colour."""

import io
from collections.abc import Sequence

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, PercentFormatter

from maxfollow_ros.arrays import Floats, Ints
from maxfollow_ros.ensemble.legend import colour_of
from maxfollow_ros.ensemble.score import Check

_INK, _FAINT = "#222222", "#888888"
_MOST_POINTS = 1500


def learning_curve(curve: Sequence[Check], best_alone: float, has_success: bool) -> str:
    """The switcher's checks during training, over the best constituent's return."""
    steps, scores = [check.steps for check in curve], [check.score for check in curve]
    panels = _panels(1 + has_success)
    panels[0].axhline(best_alone, color=_FAINT, linestyle="--", label="best constituent")
    _plot_intervals(panels[0], steps, [(s.mean_return, *s.return_interval) for s in scores])
    panels[0].set_ylabel("return")
    panels[0].legend(frameon=False)
    if has_success:
        _plot_intervals(panels[1], steps, [(s.success, *s.success_interval) for s in scores])
        panels[1].set(ylabel="success", ylim=(0, 1.03))
    for panel in panels:
        panel.set(xlabel="simulator steps", xlim=(0, None))
        panel.xaxis.set_major_formatter(EngFormatter(sep=""))
    return _as_svg(panels[0])


def who_leads(leads: Floats, hold: int) -> str:
    """Shares (K, choices) stacked over the steps of an episode."""
    [panel] = _panels(1)
    steps, colours = hold * np.arange(leads.shape[1] + 1), map(colour_of, range(len(leads)))
    panel.stackplot(steps, np.c_[leads, leads[:, -1]], colors=list(colours), step="post")
    panel.set(xlabel="step", ylabel="episodes", xlim=(0, steps[-1]), ylim=(0, 1))
    panel.yaxis.set_major_formatter(PercentFormatter(1))
    return _as_svg(panel)


def calibration(predicted: Floats, realised: Floats, choices: Ints) -> str:
    """A sample of the choices, about the line on which a value is right."""
    [panel] = _panels(1)
    rows = np.random.default_rng(0).permutation(len(choices))[:_MOST_POINTS]
    colours = [colour_of(k) for k in choices[rows]]
    panel.scatter(realised[rows], predicted[rows], 9, colours, alpha=0.6, linewidths=0)
    panel.axline((float(realised[0]),) * 2, slope=1, color=_FAINT, linestyle="--")
    panel.set(xlabel="realised", ylabel="predicted")
    return _as_svg(panel)


def _panels(count: int) -> list[Axes]:
    panels = Figure(figsize=(8, 2.8), layout="constrained").subplots(1, count, squeeze=False)[0]
    for panel in panels:
        panel.spines[["top", "right"]].set_visible(False)
    return list(panels)


def _plot_intervals(panel: Axes, steps: list[int], points: list[tuple[float, ...]]) -> None:
    means, lows, highs = np.array(points).T
    panel.plot(steps, means, "o-", color=_INK, markersize=4)
    panel.margins(y=0.2)
    panel.set_ylim(panel.get_ylim())  # the interval of a few episodes would flatten the line
    panel.fill_between(steps, lows, highs, color=_INK, alpha=0.12, linewidth=0)


def _as_svg(panel: Axes) -> str:
    text = io.StringIO()
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        bare = dict.fromkeys(("Creator", "Date", "Format", "Type"))
        panel.get_figure(root=True).savefig(text, format="svg", metadata=bare)  # type: ignore[union-attr]
    return "<svg" + text.getvalue().partition("<svg")[2]
