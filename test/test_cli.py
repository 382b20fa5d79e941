import json
import os
import shutil
import subprocess

import pytest
import torch
from support import MAXFOLLOW

from maxfollow_ros.sim.composuite.tasks import SHOWCASE

TRAIN = f"train --task {SHOWCASE[0]}"
NO_GPU = pytest.mark.skipif(torch.cuda.is_available(), reason="there is a GPU")


def maxfollow(line, folder, prefix=()):
    command = [*prefix, MAXFOLLOW, *line.split()]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=300)


def test_tasks_are_listed_and_filtered(tmp_path):
    assert len(maxfollow("tasks", tmp_path).stdout.split()) == 256
    found = maxfollow("tasks --arm Kinova3 --object plate --obstacle None --json", tmp_path).stdout
    assert json.loads(found)["tasks"][1::2] == [
        "gen3-plate-no_obstacle-push",
        "gen3-plate-no_obstacle-trash_can",
    ]


def test_train_then_eval(tmp_path):
    (tmp_path / "job.yaml").write_text("steps: 6e3\npolicy: [carry]\nout: out\n")
    trained = maxfollow(
        f"{TRAIN} --config job.yaml --policy reach --policy lift --no-report", tmp_path
    )
    assert "ensemble" in trained.stdout and " left, " in trained.stderr
    scores = json.loads(maxfollow("eval out --episodes 2 --json --no-report", tmp_path).stdout)
    assert list(scores["constituents"]) == ["reach", "lift"]
    assert scores["ensemble"]["success"] == 0 < scores["ensemble"]["return"]


def test_a_read_only_bundle_gets_its_report_in_the_current_directory(
    tmp_path, shipped, monkeypatch
):
    monkeypatch.setenv("MUJOCO_GL", "disable")  # no film
    bound = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []  # by modes
    shutil.copytree(shipped, tmp_path / "installed").chmod(0o555)
    result = maxfollow("eval installed --episodes 1 --json", tmp_path, bound)
    assert result.returncode == 0 and json.loads(result.stdout)["ensemble"]["episodes"] == 1
    assert "The report is installed-evaluation.html" in result.stderr
    assert SHOWCASE[0] in (tmp_path / "installed-evaluation.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("train --task iiwa-bax-none-push --out new", "unknown object 'bax'"),
        (f"{TRAIN} --policy gone.pt --out old --overwrite", "'gone.pt': it is neither a file"),
        (f"{TRAIN} --policy cut.pt --out old --overwrite", "'cut.pt': it is a damaged"),
        (f"{TRAIN} --policy small.pt --out old --overwrite", "maps 10 numbers to 8"),
        (f"{TRAIN} --out old", "already holds a bundle"),
        (f"{TRAIN} --out cut.pt/new", "cannot write"),
        (f"{TRAIN} --out new --steps -5e0", "steps: Input should be greater than 0"),
        pytest.param(f"{TRAIN} --out new --device cuda", "no GPU", marks=NO_GPU),
        (f"{TRAIN} --out new --config old/bundle.yaml", "unknown key 'format_version'"),
        ("train --task ~nemo.yaml --out new", "cannot read ~nemo.yaml"),
        (f"{TRAIN} --policy ~nemo.pt --out new", "'~nemo.pt': it is neither a file"),
        ("eval old --report-file old", "cannot write old: it is a folder"),
        ("eval nowhere", "nowhere is not a bundle"),
        (f"demo --task {SHOWCASE[3]} --bundle old", "for another arm"),
        ("demo --task iiwa-plate-none-push", "no bundle ships"),
        ("demo --video run.avi", "ends in .mp4"),
        ("demo --video cut.pt/run.gif", "cannot write cut.pt/run.gif"),
        ("demo --bundle damaged --json", "is damaged"),
        pytest.param("demo --device cuda --json", "no GPU", marks=NO_GPU),
    ],
)
def test_a_mistake_gets_one_message_and_changes_nothing(line, cause, tmp_path, shipped, checkpoint):
    def files():
        return {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}

    small, _ = checkpoint("small.pt", inputs=10)
    (tmp_path / "cut.pt").write_bytes(small.read_bytes()[:999])
    shutil.copytree(shipped, tmp_path / "old")
    next(shutil.copytree(shipped, tmp_path / "damaged").glob("*.safetensors")).write_text("")
    before = files()
    result = maxfollow(line, tmp_path)
    [message] = [text for text in result.stderr.splitlines() if not text.startswith("Starting")]
    assert (result.returncode, result.stdout) == (1, "")
    assert message.startswith("error: ") and cause in message
    assert files() == before
