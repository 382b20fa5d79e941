"""Reading any YAML file, and writing any file."""

import pytest

from maxfollow_ros.arm.cell_file import CellFile
from maxfollow_ros.errors import InputError
from maxfollow_ros.files import check_writable, parse_yaml, read_yaml, write_whole
from maxfollow_ros.settings import TrainSettings


def test_settings_take_any_letter_case_and_small_aliases(tmp_path):
    (path := tmp_path / "job.yaml").write_text("Task: &a A\nOUT: *a\nSteps: 1e6\nDevice: CPU\n")
    assert list(parse_yaml(path)) == ["task", "out", "steps", "device"]
    expected = TrainSettings(task="A", out="A", steps=1_000_000, device="cpu")
    assert read_yaml(path, TrainSettings) == expected


BOMB = "a0: &a0 x\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}]\n" for i in range(60))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("goal:\n  at: [1, 2]\n  at: [3, 4]\n", "'at' is given twice, again at line 3"),
        ("arm: iiwa\nArm: jaco\n", "'arm' is given twice"),
        ("arm: iiwa\nobject: {mass: 1, MASS: 2}\n", "object: the key 'mass' is given twice"),
        ("goal:\n\tat: [1, 2]\n", r"line 2, column 1: '\\tat"),
        ("", "expected entries"),
        (BOMB, "over 100,000 values"),
        ("obstacles: &loop [*loop]", "over 100,000 values"),
        ("- " * 400_000, "nested more than 32 deep"),
    ],
    ids=["repeat", "repeat in capitals", "inner repeat", "tab", "empty", "bomb", "loop", "depth"],
)
def test_yaml_that_is_broken_or_would_never_end_is_refused(text, cause, tmp_path):
    (path := tmp_path / "cell.yaml").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_yaml(path, CellFile)


@pytest.mark.parametrize("name", ["folder", "file/inside", "file/deep/inside"])
def test_the_check_refuses_what_writing_would_and_neither_leaves_anything(name, tmp_path):
    (tmp_path / "folder").mkdir()
    (tmp_path / "file").touch()
    for attempt in (check_writable, lambda path: write_whole(path, b"")):
        with pytest.raises(InputError, match=f"cannot write .*{name}: "):
            attempt(tmp_path / name)
    check_writable(tmp_path / "new" / "page")
    assert {path.name for path in tmp_path.rglob("*")} == {"folder", "file"}
