import resource
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from support import MAXFOLLOW, contents

import maxfollow_ros
from maxfollow_ros.ensemble.manifest import Widths, read_manifest
from maxfollow_ros.errors import InputError
from maxfollow_ros.learn import training

ARM = {"task": "iiwa-box-no_obstacle-push", "policy": ["reach", "lift"], "steps": 9000}
CAR = {"task": "gym:MountainCar-v0", "policy": ["car:left", "car:right"], "steps": 8000}
CHECKPOINT = "maxfollow-checkpoint"


@pytest.fixture(autouse=True)
def short_fits(monkeypatch):
    monkeypatch.setattr(training, "_UPDATES", 3)
    monkeypatch.setattr(training, "_WIDTHS", Widths(shared=(8,), own=(4,)))


def train(job, out, stop_at=None, **settings):
    """The steps that had been spent at each report."""
    spent = []

    def listen(progress):
        spent.append(progress.steps_spent)
        if stop_at and progress.steps_spent >= stop_at:
            raise KeyboardInterrupt

    maxfollow_ros.train(**job | settings, out=out, report=False, on_progress=listen, device="cpu")
    return spent


def interrupt(job, out, stop_at, **settings):
    with pytest.raises(KeyboardInterrupt):
        train(job, out, stop_at, **settings)


@pytest.mark.parametrize("algorithm", ["policy-iteration", "max-iteration"])
@pytest.mark.parametrize("job", [ARM, CAR], ids=["arm", "gym"])
def test_a_run_that_is_stopped_again_and_again_gives_the_same_bundle(job, algorithm, tmp_path):
    total = train(job, tmp_path / "whole", algorithm=algorithm)[-1]
    for stop_at in (1, total // 4, total // 2, total - 1):
        interrupt(job, tmp_path / "parts", stop_at, algorithm=algorithm, resume=True)
    assert train(job, tmp_path / "parts", algorithm=algorithm, resume=True)[0] > total // 2
    assert contents(tmp_path / "parts") == contents(tmp_path / "whole")
    assert not (tmp_path / "parts" / CHECKPOINT).exists()


def test_kill_9_leaves_the_old_bundle_and_a_run_to_go_on_from(tmp_path, shipped):
    before = contents(shutil.copytree(shipped, tmp_path / "out"))
    flags = "--task gym:MountainCar-v0 --policy car:left --policy car:right --steps 8000"
    command = [MAXFOLLOW, "train", *flags.split(), "--overwrite"]
    with subprocess.Popen([*command, "--out", tmp_path / "out"], cwd=Path(__file__).parent) as run:
        try:
            while not (tmp_path / "out" / CHECKPOINT / "round-2.safetensors").exists():
                assert run.poll() is None
                time.sleep(0.01)
            run.send_signal(signal.SIGSTOP)
            with pytest.raises(InputError, match="another run is training"):
                train(CAR, tmp_path / "out", overwrite=True)
        finally:
            run.kill()  # a stopped process would be waited for without end
    assert contents(tmp_path / "out") == before
    assert train(CAR, tmp_path / "out", resume=True, overwrite=True)[0] > 800
    assert read_manifest(tmp_path / "out").task.name == CAR["task"]


def test_a_write_that_fails_loses_one_round(tmp_path):
    train(CAR, tmp_path / "whole")
    interrupt(CAR, tmp_path / "out", 3000)
    before = contents(tmp_path / "out" / CHECKPOINT)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
    try:
        with pytest.raises(InputError, match=r"File too large\. --resume"):
            train(CAR, tmp_path / "out", resume=True)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert contents(tmp_path / "out" / CHECKPOINT) == before
    train(CAR, tmp_path / "out", resume=True)
    assert contents(tmp_path / "out") == contents(tmp_path / "whole")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({}, "holds an unfinished run"),
        ({"resume": True, "seed": 1, "hold": 5}, "had another seed and hold"),
        ({"resume": True, "policy": ["car:right", "car:left"]}, "had another policy"),
    ],
)
def test_an_unfinished_run_is_neither_dropped_nor_mixed_with_another(change, cause, tmp_path):
    interrupt(CAR, tmp_path, 2000)
    before = contents(tmp_path / CHECKPOINT)
    with pytest.raises(InputError, match=cause):
        train(CAR, tmp_path, **change)
    assert contents(tmp_path / CHECKPOINT) == before


@pytest.mark.parametrize("name", ["state", "round-0"])
def test_a_damaged_checkpoint_is_named_and_overwrite_starts_again(name, tmp_path):
    interrupt(CAR, tmp_path, 2000)
    (tmp_path / CHECKPOINT / f"{name}.safetensors").write_bytes(b"cut")
    with pytest.raises(InputError, match=f"cannot go on from .*{CHECKPOINT}"):
        train(CAR, tmp_path, resume=True)
    assert train(CAR, tmp_path, overwrite=True)[0] < 10


def test_format_1_still_resumes(tmp_path):
    shutil.copytree(Path(__file__).parent / "data" / "checkpoint-v1", tmp_path / CHECKPOINT)
    assert train(CAR, tmp_path, resume=True)[0] > 3000
    assert read_manifest(tmp_path).training.curve[0].steps < 3000
