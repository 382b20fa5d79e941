"""From what a user typed to a policy. A file is recognised by its contents, never by its name."""

import os
from collections.abc import Sequence
from pathlib import Path

from maxfollow_ros.ensemble.network import Network
from maxfollow_ros.ensemble.policies.composuite import read_checkpoint
from maxfollow_ros.ensemble.policies.imported import REFERENCE, Imported
from maxfollow_ros.ensemble.policies.policy import Policy, Switcher, check_sizes, naming
from maxfollow_ros.ensemble.policies.reading import read_file, unzip
from maxfollow_ros.ensemble.policies.sb3 import read_archive
from maxfollow_ros.ensemble.policies.stored import check_fit, read_bundle
from maxfollow_ros.ensemble.skills import SKILLS, Skill
from maxfollow_ros.errors import InputError
from maxfollow_ros.task_spec import TaskSpec

Source = str | Path

_PICKLE, _ONNX = b"\x80", b"\x08"  # how such files begin


def load_policy(task: TaskSpec, source: Source, allow_imports: bool = False) -> Policy | Switcher:
    """A built-in skill, a file, a bundle's folder or a `module:callable`."""
    if source in SKILLS:
        return Skill(str(source), task)
    with naming(source):
        path = Path(source).expanduser()
        if path.is_dir():
            switcher, _ = read_bundle(path, allow_imports)
            check_fit(switcher, task)
            return switcher
        if path.is_file():
            policy = _read_policy(path, task)
            check_sizes(task, policy.inputs, policy.outputs)
            return policy
        if isinstance(source, str) and REFERENCE.fullmatch(source):
            return Imported(source)
        raise InputError(
            "it is neither a file, a bundle, a module:callable "
            f"nor a built-in skill ({', '.join(SKILLS)})"
        )


def short_names(sources: Sequence[Source]) -> list[str]:
    """A file's stem, or where several share one, as much of its path as tells them apart."""
    paths = [Path(os.path.abspath(Path(source).expanduser())) for source in sources]  # noqa: PTH100
    stems = [path.stem if path.is_file() else path.name for path in paths]
    names = []
    for path, stem in zip(paths, stems, strict=True):
        alike = [other.parent for other, same in zip(paths, stems, strict=True) if same == stem]
        names.append(stem if len(alike) == 1 else str(path.relative_to(os.path.commonpath(alike))))
    return names


def _read_policy(path: Path, task: TaskSpec) -> Network:
    contents = read_file(path)
    members = unzip(contents)
    inside = {name.partition("/")[2]: data for name, data in members.items()}  # torch's one folder
    if members.keys() & {"policy.pth", "_stable_baselines3_version"}:
        return read_archive(members, path, task)
    if "data.pkl" in inside or contents.startswith(_PICKLE):
        return read_checkpoint(contents, task)
    raise InputError(
        "it is not ONNX, torch.export, TorchScript, a Stable-Baselines3 archive "
        "or a CompoSuite checkpoint"
    )
