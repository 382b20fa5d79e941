"""Policies of any kind side by side: callables, bundles within bundles, limits and bad actions."""

import os
import re
import subprocess
import sys
import zipfile

import cloudpickle
import numpy as np
import pytest
import torch
from policy_tools import (
    act,
    actions_of,
    discrete_task,
    make_task,
    observations,
    save_untrained,
    through_a_bundle,
)

from maxfollow_ros.ensemble import stack
from maxfollow_ros.ensemble.bundle import load_bundle
from maxfollow_ros.ensemble.constituents import Constituents, load_constituents
from maxfollow_ros.ensemble.manifest import MAX_POLICIES
from maxfollow_ros.ensemble.policies.reading import MAX_POLICY_BYTES
from maxfollow_ros.ensemble.switching import NOBODY
from maxfollow_ros.errors import InputError
from maxfollow_ros.files import SHARE

TASK = make_task()


@pytest.fixture
def actors(checkpoint):
    return [checkpoint(f"{seed}.pt", 5, 2, seed)[0] for seed in range(4)]


@pytest.fixture
def module(tmp_path, monkeypatch):
    """Writes `mine.py` in the current directory."""

    def write(source):
        sys.modules.pop("mine", None)
        (tmp_path / "mine.py").write_text(source)

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    yield write
    sys.modules.pop("mine", None)


def test_networks_of_one_shape_share_a_call_and_round_as_they_do_alone(actors, monkeypatch):
    constituents, seen, leaves = load_constituents(TASK, actors), observations(), np.arange(100) % 4
    alone = [act(constituents, row[None], leaf)[0] for row, leaf in zip(seen, leaves, strict=True)]
    kernel, calls = stack._run, []
    monkeypatch.setattr(stack, "_run", lambda *given: calls.append(kernel(*given)))
    assert (constituents.act(seen, leaves) == alone).all()
    assert len(calls) == 1


def test_a_multi_task_checkpoint_is_told_its_task(ensemble, checkpoint):
    path, actor = checkpoint(inputs=93)
    task = ensemble.constituents.task.model_copy(update={"name": "panda-plate-goal_wall-push"})
    seen, told = observations(77), np.eye(4)[[2, 2, 3, 1]].ravel()
    whole = np.hstack([seen[:, :45], np.tile(told, (100, 1)), seen[:, 45:]])
    expected = actor(torch.tensor(whole).float()).detach().numpy()
    assert actions_of(path, task) == pytest.approx(expected, abs=1e-5)
    with pytest.raises(InputError, match="not one of CompoSuite's tasks"):
        actions_of(path, task.model_copy(update={"name": "my-cell"}))


def test_a_file_can_be_named_after_a_skill(ensemble, checkpoint, tmp_path):
    both = load_constituents(ensemble.constituents.task, ["reach", checkpoint("reach.pt")[0]])
    assert through_a_bundle(both, tmp_path / "out").names == ["reach", "reach.pt"]


def episode(ensemble, seen):
    decisions = [None]
    for observation in seen:
        decisions.append(ensemble.act(observation, decisions[-1]))
    return decisions[1:]


def test_a_bundle_within_bundles_gives_exactly_its_own_actions(actors, tmp_path):
    inner = save_untrained(load_constituents(TASK, actors[:3]), tmp_path / "inner")
    middle = save_untrained(
        load_constituents(TASK, [actors[3], tmp_path / "inner"]), tmp_path / "mid", 2
    )
    outer = load_constituents(TASK, [actors[0], tmp_path / "mid", tmp_path / "inner"])
    outer = cloudpickle.loads(cloudpickle.dumps(through_a_bundle(outer, tmp_path / "outer")))
    seen, leaves, actions = 5 * observations(count=40), np.full(2, NOBODY), []
    for step, row in enumerate(seen):
        rows = np.array([row, row])
        leaves = outer.resolve(rows, np.full(2, step), np.array([1, 2]), leaves)
        actions.append(outer.act(rows, leaves))
    assert (outer.names, outer.leaf_count) == (["0", "mid", "inner"], 8)
    for column, ensemble in enumerate([middle, inner]):
        own = episode(ensemble, seen)
        assert len({decision.leaf for decision in own}) > 1
        assert (np.array(actions)[:, column] == [decision.action for decision in own]).all()


def test_a_bundle_for_other_sizes_is_refused(shipped):
    with pytest.raises(InputError, match="maps 77 numbers to 8"):
        load_constituents(TASK, [shipped])


def test_a_callable_gets_one_observation_that_it_may_change(module):
    module("def act(seen):\n    seen /= 2\n    return [seen[0], seen[4]]")
    seen = observations()
    assert (actions_of("mine:act", TASK, seen) == np.clip(seen[:, [0, 4]] / 2, -1, 1)).all()
    assert (seen == observations()).all()


def test_a_bundle_imports_a_callable_only_when_allowed(module, tmp_path):
    module("def act(seen): return seen[:2]")
    save_untrained(load_constituents(TASK, ["mine:act"]), tmp_path / "inner")
    save_untrained(load_constituents(TASK, ["inner"], allow_imports=True), tmp_path / "outer")
    del sys.modules["mine"]
    for load in (lambda: load_bundle("outer"), lambda: load_constituents(TASK, ["inner"])):
        with pytest.raises(InputError, match=r"mine:act.*--allow-imports"):
            load()
    assert "mine" not in sys.modules
    allowed = load_bundle("outer", allow_imports=True).ensemble
    assert (allowed.act(np.full(5, 0.5)).action == 0.5).all()


def test_a_callable_reaches_a_process_that_lacks_its_file(module, tmp_path):
    module("GAIN = 0.25\ndef act(seen): return GAIN * seen[:2]")
    sent = cloudpickle.dumps(load_constituents(TASK, ["mine:act"]))
    (tmp_path / "mine.py").unlink()
    script = "import pickle, sys, numpy as n; c = pickle.load(sys.stdin.buffer)\n"
    script += "print(c.act(n.ones((1, 5)), n.zeros(1, int)))"
    env = os.environ | {"PYTHONPATH": str(SHARE)}
    assert (
        subprocess.check_output([sys.executable, "-c", script], input=sent, env=env)
        == b"[[0.25 0.25]]\n"
    )


@pytest.mark.parametrize(
    ("task", "result", "cause"),
    [
        (TASK, "[0, float('nan')]", "NaN"),
        (TASK, "[0, float('inf')]", "infinity"),
        (TASK, "seen", r"shape \(5,\)"),
        (TASK, "0.5", r"shape \(1,\)"),
        (TASK, "None", "returned None"),
        (TASK, "seen[:2], None", "not an action"),
        (TASK, "1 / 0", "ZeroDivisionError"),
        (discrete_task(), "3", "returned 3.*from 0 to 2"),
        (discrete_task(), "0.5", "returned 0.5"),
        (discrete_task(), "[0, float('nan'), 1]", "NaN"),
    ],
)
def test_a_policy_that_misbehaves_is_named(module, task, result, cause):
    module(f"def good(seen): return [0] * {task.action_size}\ndef bad(seen): return {result}")
    constituents = load_constituents(task, ["mine:good", "mine:bad"])
    with pytest.raises(InputError, match=f"the policy 'mine:bad': .*{cause}"):
        constituents.act(observations(count=4), np.array([0, 0, 1, 0]))


def test_a_policy_is_not_blamed_for_an_observation_that_is_nan(actors):
    assert np.isnan(actions_of(actors[0], TASK, np.full((1, 5), np.nan))).all()


def test_each_number_of_an_action_has_its_own_bounds():
    task = TASK.model_copy(update={"action_low": (0, -3), "action_high": (1, 2)})
    constituents = Constituents(task, {"wild": lambda seen: seen[:, :2]})
    assert act(constituents, np.array([[9.0] * 5, [-9] * 5])).tolist() == [[1, 2], [0, -3]]


def test_the_digest_follows_contents_and_order(actors, checkpoint, module):
    def digest(*sources):
        return load_constituents(TASK, [*sources, "mine:act"]).digest

    module("def act(seen): return seen[:2]")
    digests = [digest(*actors), digest(*reversed(actors))]
    assert digest(*map(str, actors)) == digests[0]
    checkpoint("0.pt", 5, 2, seed=9)
    digests.append(digest(*actors))
    module("def act(seen): return seen[3:]")
    assert len({*digests, digest(*actors)}) == 4


@pytest.mark.parametrize(
    ("sources", "cause"),
    [
        (["absent.onnx"], "neither a file"),
        (["absent:act"], "No module named 'absent'"),
        (["mine:absent"], "no attribute 'absent'"),
        (["mine:GAIN"], "cannot be called"),
        (["mine.py"], "is not ONNX"),
        (["."], "not a bundle"),
        (["mine:act", "mine:act"], "given twice"),
        ([f"{k}.pt" for k in range(MAX_POLICIES + 1)], "the limit is 256"),
    ],
)
def test_a_bad_source_is_refused_with_the_cause(module, sources, cause):
    module("GAIN = 1\nact = abs")
    with pytest.raises(InputError, match=cause):
        load_constituents(TASK, sources)


def test_the_most_policies_fit_in_a_bundle(actors, tmp_path):
    for k in range(MAX_POLICIES):
        (tmp_path / f"copy{k}.pt").symlink_to(actors[k % 4])
    many = load_constituents(TASK, [tmp_path / f"copy{k}.pt" for k in range(MAX_POLICIES)])
    seen, leaves = observations(count=MAX_POLICIES), np.arange(MAX_POLICIES)
    expected = load_constituents(TASK, actors).act(seen, leaves % 4)
    assert (through_a_bundle(many, tmp_path / "out").act(seen, leaves) == expected).all()


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "large").open("wb") as file:
        file.truncate(MAX_POLICY_BYTES + 1)
    with zipfile.ZipFile(tmp_path / "packed", "w") as archive:
        archive.writestr("policy.pth", "")
        archive.filelist[0].file_size = MAX_POLICY_BYTES + 1
    for name in ("large", "packed"):
        with pytest.raises(InputError, match="256,000,001 bytes, and the limit is 256,000,000"):
            load_constituents(TASK, [tmp_path / name])


def test_a_file_cut_short_is_refused(actors):
    actors[0].write_bytes(actors[0].read_bytes()[:999])
    with pytest.raises(InputError, match="damaged"):
        load_constituents(TASK, actors)


def test_the_example_in_the_docs(module):
    page = (SHARE / "docs" / "policies.md").read_text()
    module(re.search("```python(.*?)```", page, re.S)[1])
    upright = np.array([[np.cos(0.1), np.sin(0.1), 0]])
    assert actions_of("mine:balance", make_task(3, 1, bound=2), upright) == pytest.approx(-1)
