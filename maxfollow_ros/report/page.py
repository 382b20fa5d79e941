"""One self-contained HTML page."""

import base64
import math
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup
from matplotlib.colors import to_hex

from maxfollow_ros.ensemble.ensemble import Ensemble
from maxfollow_ros.ensemble.legend import colour_of
from maxfollow_ros.files import write_whole
from maxfollow_ros.report import charts, film
from maxfollow_ros.report.findings import Findings
from maxfollow_ros.sim.catalogue import make_simulator
from maxfollow_ros.sim.episode import Episode
from maxfollow_ros.sim.replay import RenderError

_FILMED_SEED = 0  # never trained or selected on
_PICTURES, _PICTURE_TIME = 40, 0.15  # at most; s
_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader(__package__, "."), autoescape=True, undefined=jinja2.StrictUndefined
)


def write_page(findings: Findings, path: Path) -> None:
    """Write it whole, or not at all."""
    page = _TEMPLATES.get_template("page.html").render(
        findings=findings,
        ensemble=findings.bundle.ensemble,
        training=findings.bundle.training,
        **_table(findings),
        **_charts(findings),
        **_film(findings.bundle.ensemble),
    )
    write_whole(path, page.encode(errors="replace"))


def _table(findings: Findings) -> dict[str, Any]:
    names, leads = findings.bundle.ensemble.constituents.names, findings.leads().sum(axis=1)
    rows = [
        {"name": name, "colour": to_hex(colour_of(k)), "score": score, "share": share}
        for k, (name, score, share) in enumerate(
            zip(names, findings.alone, leads / leads.sum(), strict=True)
        )
    ]
    scores = [findings.scores.ensemble, *filter(None, findings.alone)]
    ends = [end for score in scores for end in score.return_interval]
    return {"rows": rows, "lowest": min(ends), "span": (max(ends) - min(ends)) or 1}


def _charts(findings: Findings) -> dict[str, Any]:
    training, hold = findings.bundle.training, findings.bundle.ensemble.rule.hold
    best = max(score.mean_return for score in findings.scores.constituents.values())
    predicted, realised, choices = findings.calibration()
    curve = training.curve and charts.learning_curve(training.curve, best, findings.has_success)
    return {
        "curve": curve and Markup(curve),
        "leads": Markup(charts.who_leads(findings.leads(), hold)),
        "calibration": Markup(charts.calibration(predicted, realised, choices)),
        "bias": float((predicted - realised).mean()),
    }


def _film(ensemble: Ensemble) -> dict[str, Any]:
    task, names = ensemble.constituents.task, ensemble.constituents.names
    episode, decision, shots = Episode(make_simulator(task, threads=1), _FILMED_SEED), None, []
    while not episode.over:
        decision = ensemble.act(episode.observation, decision)
        episode.step(decision.action)
        row = episode.state if task.cell else decision.action
        shots.append(film.Shot(row.tolist(), decision.choice, decision.values))
    try:
        pictures = film.pictures(
            task, names, _FILMED_SEED, shots, math.ceil(len(shots) / _PICTURES)
        )
    except RenderError as error:
        return {"film": "", "why_no_film": str(error)}
    return {"film": base64.b64encode(film.encode(pictures, ".webp", _PICTURE_TIME)).decode()}
