"""From what a user typed to a policy. A file is recognised by its contents, never by its name."""

import os
from collections.abc import Sequence
from pathlib import Path

from maxfollow_ros.ensemble.network import Network
from maxfollow_ros.ensemble.policies.composuite import read_checkpoint
from maxfollow_ros.ensemble.policies.exported import read_exported
from maxfollow_ros.ensemble.policies.extraction import simplest
from maxfollow_ros.ensemble.policies.graph import Graph
from maxfollow_ros.ensemble.policies.imported import REFERENCE, Imported
from maxfollow_ros.ensemble.policies.onnx_model import OnnxModel, read_onnx
from maxfollow_ros.ensemble.policies.policy import Policy, Switcher, check_sizes, naming
from maxfollow_ros.ensemble.policies.reading import read_file, unzip
from maxfollow_ros.ensemble.policies.sb3 import read_archive
from maxfollow_ros.ensemble.policies.stored import check_fit, read_bundle
from maxfollow_ros.ensemble.policies.torchscript import read_torchscript
from maxfollow_ros.ensemble.skills import SKILLS, Skill
from maxfollow_ros.errors import InputError
from maxfollow_ros.files import user_path
from maxfollow_ros.task_spec import TaskSpec

Source = str | Path

_PICKLE, _ONNX = b"\x80", b"\x08"  # how such files begin


def load_policy(task: TaskSpec, source: Source, allow_imports: bool = False) -> Policy | Switcher:
    """A built-in skill, a file, a bundle's folder or a `module:callable`."""
    if source in SKILLS:
        return Skill(str(source), task)
    with naming(source):
        path = user_path(source)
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
    paths = {
        source: Path(os.path.abspath(user_path(source)))  # noqa: PTH100
        for source in sources
        if source not in SKILLS
    }
    stems = {source: path.stem if path.is_file() else path.name for source, path in paths.items()}

    def name(source: Source) -> str:
        alike = [paths[other].parent for other in paths if stems[other] == stems[source]]
        if len(alike) == 1 and stems[source] not in SKILLS:
            return stems[source]
        return str(paths[source].relative_to(os.path.commonpath(alike)))

    return [name(source) if source in paths else str(source) for source in sources]


def _read_policy(path: Path, task: TaskSpec) -> Network | Graph | OnnxModel:
    contents = read_file(path)
    members = unzip(contents)
    inside = {name.partition("/")[2]: data for name, data in members.items()}  # torch's one folder
    if members.keys() & {"policy.pth", "_stable_baselines3_version"}:
        return read_archive(members, path, task)
    if "archive_format" in inside or "serialized_exported_program.json" in members:
        return simplest(read_exported(inside))
    if "constants.pkl" in inside:
        return simplest(read_torchscript(inside, task))
    if contents.startswith(_ONNX):
        return simplest(read_onnx(contents, path.parent))
    if "data.pkl" in inside or contents.startswith(_PICKLE):
        return read_checkpoint(contents, task)
    raise InputError(
        "it is not ONNX, torch.export, TorchScript, a Stable-Baselines3 archive "
        "or a CompoSuite checkpoint"
    )
