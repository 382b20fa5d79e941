import itertools
import os
import shutil

import numpy as np
import pytest
from support import contents, score_offline

import maxfollow_ros
from maxfollow_ros import jobs
from maxfollow_ros.ensemble.bundle import load_bundle, save_bundle
from maxfollow_ros.ensemble.manifest import MANIFEST
from maxfollow_ros.errors import InputError
from maxfollow_ros.files import SHARE
from maxfollow_ros.settings import TrainSettings


@pytest.fixture
def folder(shipped, tmp_path):
    return shutil.copytree(shipped, tmp_path / "my bundle é")


@pytest.mark.parametrize(
    "shipped", sorted((SHARE / "models").glob("*-*")), ids=lambda path: path.name
)
def test_each_shipped_bundle_solves_its_task(shipped):
    assert score_offline(shipped, range(20)).success >= 0.85


def test_a_bundle_needs_none_of_the_files_it_was_trained_from(simulator, checkpoint, tmp_path):
    path, _ = checkpoint()
    settings = TrainSettings(
        task=simulator.spec.name,
        policy=(str(path), "reach"),
        out=tmp_path / "out",
        steps=3500,
        report=False,
    )
    trained = jobs.train(settings)
    path.unlink()
    loaded = load_bundle(settings.out)
    seen, choices = simulator.observe(simulator.reset(range(2))), np.arange(2)
    assert (loaded.training, loaded.ensemble.rule) == (trained.training, trained.ensemble.rule)
    now, then = loaded.ensemble, trained.ensemble
    assert (now.constituents.act(seen, choices) == then.constituents.act(seen, choices)).all()
    assert (now.networks.values(seen, choices) == then.networks.values(seen, choices)).all()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("rule:", "colour: red\nrule:", "unknown key 'colour'"),
        ("rule:", "rule: [", "not valid YAML"),
        ("format_version: 1", "format_version: 2", "reads version 1"),
        ("hold: 10,", "hold: 0,", "rule.hold"),
        ("hold: 10,", "", "rule.hold: Field required"),
        ("only: null", "only: false", "rule.only"),
        ("only: null", "only: 99", "past the last constituent"),
        ("name: reach", "name: juggle", "not those that were trained"),
        ("arm: iiwa", "arm: ur5", "unknown arm 'ur5'"),
        ("shared: [", "shared: [999999999, ", "do not fit"),
        ("rule:", "#" * 10**6 + "\nrule:", "larger than the limit"),
    ],
    ids=lambda text: text[:24],
)
def test_a_bad_manifest_is_refused_with_the_cause(folder, old, new, message):
    text = (folder / MANIFEST).read_text()
    assert old in text
    (folder / MANIFEST).write_text(text.replace(old, new, 1))
    with pytest.raises(InputError, match=message):
        load_bundle(folder)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_manifest_saved_on_windows_reads_the_same(folder, shipped, encoding):
    (folder / MANIFEST).write_text((folder / MANIFEST).read_text(), encoding, newline="\r\n")
    assert load_bundle(folder).training == load_bundle(shipped).training


def test_damaged_or_missing_weights_are_refused(folder):
    [path] = folder.glob("*.safetensors")
    weights = path.read_bytes()
    path.write_bytes(weights[:-1] + bytes([weights[-1] ^ 1]))
    with pytest.raises(InputError, match="damaged"):
        load_bundle(folder)
    path.unlink()
    with pytest.raises(InputError, match="cannot read"):
        load_bundle(folder)


def retrained(folder):
    bundle = load_bundle(folder)
    bundle.ensemble.networks.unit.fill_(7)
    return bundle


def test_overwriting_replaces_the_bundle_and_nothing_else(folder):
    (folder / "notes.txt").write_text("mine")
    save_bundle(retrained(folder), folder, overwrite=True)
    assert load_bundle(folder).ensemble.networks.unit == 7
    assert len(contents(folder)) == 3 and contents(folder)["notes.txt"] == b"mine"


def test_a_bundle_that_appears_during_training_costs_neither(folder):
    with pytest.raises(InputError, match="so this one is in") as raised:
        save_bundle(retrained(folder), folder)
    elsewhere = str(raised.value).partition("is in ")[2]
    assert load_bundle(folder).ensemble.networks.unit != 7
    assert load_bundle(elsewhere).ensemble.networks.unit == 7


@pytest.mark.parametrize("room", [0, 1])
def test_a_full_disk_leaves_the_old_bundle_whole(folder, monkeypatch, room):
    written = itertools.count()

    def flush(_):
        if next(written) >= room:
            raise OSError(28, "No space left on device")

    before = contents(folder)
    monkeypatch.setattr(os, "fsync", flush)
    with pytest.raises(InputError, match="No space left"):
        save_bundle(retrained(folder), folder, overwrite=True)
    assert before.items() <= contents(folder).items()


def test_a_bundle_whose_arm_is_not_its_tasks_is_not_scored(folder):
    (folder / MANIFEST).write_text(
        (folder / MANIFEST).read_text().replace("arm: iiwa", "arm: panda")
    )
    with pytest.raises(InputError, match="not those of iiwa-box"):
        maxfollow_ros.evaluate(folder, episodes=1)


def test_a_bundle_of_format_1_still_does_what_it_did():
    """The folder is frozen. A change to a skill or a feature needs a new format and a migration."""
    frozen = SHARE / "test" / "data" / "bundle-v1"
    ensemble, then = load_bundle(frozen).ensemble, np.load(frozen / "behaviour.npz")
    seen = then["observations"]
    assert ensemble.networks.values(seen, then["steps"]) == pytest.approx(then["values"], abs=1e-2)
    for k, actions in enumerate(then["actions"]):
        assert ensemble.constituents.act(seen, np.full(len(seen), k)) == pytest.approx(
            actions, abs=1e-4
        )
