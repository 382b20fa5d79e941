import base64
import io
import re
from html.parser import HTMLParser

import numpy as np
import pytest
import scipy.stats
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from support import contents, needs_osmesa

import maxfollow_ros
from maxfollow_ros import jobs
from maxfollow_ros.ensemble.score import Score
from maxfollow_ros.learn import training
from maxfollow_ros.settings import EvalSettings

NAME = "<img src=x onerror=alert(1)> $a_$ {{7*7}} & é"


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data

    def film(self):
        [source] = [attributes["src"] for tag, attributes in self.tags if tag == "img"]
        return Image.open(io.BytesIO(base64.b64decode(source.partition(",")[2])))


@pytest.fixture(autouse=True)
def short_fits(monkeypatch):
    monkeypatch.setattr(training, "_UPDATES", 3)


def test_a_training_report_stands_alone_and_keeps_names_as_text(tmp_path, checkpoint):
    policies = [checkpoint(f"{NAME}{k}.pt", 3, 1, seed=k)[0] for k in range(3)]
    maxfollow_ros.train("gym:Pendulum-v1", policies, out=tmp_path, steps=3000, horizon=20)
    page = Page(tmp_path / "report.html")
    assert all(f"{NAME}{k}" in page.text for k in range(3))
    assert "Success" not in page.text and "a little optimistic" in page.text
    assert [tag for tag, _ in page.tags].count("svg") == 3
    links = [
        value
        for _, given in page.tags
        for key, value in given.items()
        if re.search("src|href", key)
    ]
    assert links and all(link.startswith(("#", "data:")) for link in links)
    assert page.film().n_frames > 10


def test_findings_agree_with_the_episodes(shipped):
    findings = jobs.evaluate(EvalSettings(bundle=shipped, episodes=1), lambda *_: None)
    rows, (predicted, realised, choices) = findings.episodes, findings.calibration()
    assert (
        findings.leads().argmax(axis=0).tolist() == choices.tolist() == rows.choices[:-1].tolist()
    )
    assert realised[0] == pytest.approx((rows.rewards + rows.successes) @ 0.995**rows.steps)
    assert np.corrcoef(predicted, realised)[0, 1] > 0.5


@needs_osmesa
def test_an_arm_is_filmed(shipped, tmp_path):
    scores = maxfollow_ros.evaluate(shipped, episodes=1, report=tmp_path / "new" / "page.html")
    page = Page(tmp_path / "new" / "page.html")
    assert re.search(
        rf"Ensemble\s+1.00 0.21 to 1.00\s+{scores.ensemble.mean_return:.0f}\s", page.text
    )
    assert page.film().n_frames > 30


def test_without_graphics_the_page_says_why_and_names_the_unused(tmp_path, monkeypatch):
    monkeypatch.setenv("MUJOCO_GL", "nonsense")
    maxfollow_ros.train(
        "iiwa-box-no_obstacle-push", ["reach", "release"], out=tmp_path, steps=3500, hold=500
    )
    text = Page(tmp_path / "report.html").text
    assert re.search("could not be drawn: .*nonsense", text)
    assert re.search(r"Never used in these episodes: release\s", text)


@given(st.lists(st.tuples(st.floats(-99, 99), st.booleans()), min_size=2, max_size=40))
def test_intervals_are_students_and_wilsons(episodes):
    returns, successes = np.array(episodes).T
    score, count = Score.of(returns, successes), len(episodes)
    wilson = scipy.stats.binomtest(int(successes.sum()), count).proportion_ci(method="wilson")
    half = scipy.stats.sem(returns) * scipy.stats.t.ppf(0.975, count - 1)
    assert score.success_interval == pytest.approx(wilson, abs=1e-4)
    assert score.return_interval == pytest.approx(
        returns.mean() + np.array([-half, half]), abs=1e-6
    )


def test_a_page_that_was_there_before_is_not_lost(tmp_path):
    (tmp_path / "report.html").write_text("mine")
    with pytest.raises(maxfollow_ros.InputError, match=r"already holds a report\.html"):
        maxfollow_ros.train("iiwa-box-no_obstacle-push", out=tmp_path)
    assert contents(tmp_path) == {"report.html": b"mine"}
