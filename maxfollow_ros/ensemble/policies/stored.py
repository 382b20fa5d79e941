"""Policies as a bundle keeps them: a `Member` in the manifest, and tensors in the weights file."""

import hashlib
import json
from pathlib import Path

import safetensors.torch
import torch

from maxfollow_ros.arrays import under
from maxfollow_ros.ensemble.manifest import MANIFEST, Manifest, Member, Switching, read_manifest
from maxfollow_ros.ensemble.network import Layer, Network, sequential
from maxfollow_ros.ensemble.policies.graph import Graph, Step
from maxfollow_ros.ensemble.policies.imported import Imported
from maxfollow_ros.ensemble.policies.onnx_model import OnnxModel
from maxfollow_ros.ensemble.policies.policy import (
    Policy,
    Switcher,
    check_sizes,
    describe_actions,
    naming,
    output_sizes,
)
from maxfollow_ros.ensemble.policies.reading import as_arrays, read_file
from maxfollow_ros.ensemble.skills import Skill
from maxfollow_ros.ensemble.values import ValueNetworks
from maxfollow_ros.errors import InputError
from maxfollow_ros.task_spec import TaskSpec

MAX_WEIGHTS_BYTES = 2_000_000_000

Tensors = dict[str, torch.Tensor]


def read_bundle(folder: Path, allow_imports: bool) -> tuple[Switcher, Manifest]:
    """What a bundle holds, on the CPU, and what it says about itself."""
    manifest = read_manifest(folder)
    path = folder / manifest.weights
    contents = read_file(path, MAX_WEIGHTS_BYTES)
    if hashlib.sha256(contents).hexdigest() != manifest.weights_sha256:
        raise InputError(f"{path} is damaged: its checksum is not the one in {MANIFEST}")
    try:
        switcher = _restore_switcher(manifest, safetensors.torch.load(contents), allow_imports)
    except InputError as error:
        raise InputError(f"{folder}: {error}") from error
    return switcher, manifest


def check_fit(switcher: Switcher, task: TaskSpec) -> None:
    """Raise unless a bundle can be a constituent on this task, which need not be its own."""
    own = switcher.task
    check_sizes(task, own.observation_size, own.action_size)
    if output_sizes(own) != output_sizes(task):
        raise InputError(
            f"it has {describe_actions(own)}, but {task.name} has {describe_actions(task)}"
        )


def store_switcher(switcher: Switcher) -> tuple[Switching, Tensors]:
    """An ensemble's description and tensors."""
    tensors = switcher.networks.state_dict(prefix="values.")
    tensors["names"] = _names(list(switcher.policies))
    members = []
    for index, (name, policy) in enumerate(switcher.policies.items()):
        member, own = _store(name, policy)
        members.append(member)
        tensors |= {f"policies.{index}.{key}": tensor for key, tensor in own.items()}
    described = Switching(
        task=switcher.task,
        constituents=tuple(members),
        rule=switcher.rule,
        widths=switcher.networks.widths,
    )
    return described, tensors


def serialise(tensors: Tensors) -> bytes:
    """Tensors as a safetensors file."""
    return safetensors.torch.save({key: t.cpu().contiguous().clone() for key, t in tensors.items()})


def fingerprint(name: str, policy: Policy | Switcher) -> bytes:
    """A checksum of what a policy does. That of a bare function covers only its name."""
    if isinstance(policy, Imported):
        contents = policy.checksum.encode()
    elif isinstance(policy, Skill | Network | Graph | OnnxModel | Switcher):
        member, tensors = _store(name, policy)
        contents = member.model_dump_json().encode() + serialise(tensors)
    else:
        contents = b""
    if isinstance(policy, Switcher):  # of whose callables only the names are stored
        contents += b"".join(fingerprint(*inner) for inner in policy.policies.items())
    return hashlib.sha256(name.encode() + contents).digest()


def _store(name: str, policy: Policy | Switcher) -> tuple[Member, Tensors]:
    match policy:
        case Skill():
            return Member(name=policy.name, kind="skill"), {}
        case Network(layers=layers):
            tensors = {
                f"{index}.{key}": torch.tensor(array)
                for index, layer in enumerate(layers)
                for key, array in layer.arrays.items()
            }
            kinds = tuple(layer.kind for layer in layers)
            return Member(name=name, kind="network", layers=kinds), tensors
        case Graph():
            program = json.dumps([policy.steps, policy.result, policy.inputs]).encode()
            constants = {f"constants.{slot}": tensor for slot, tensor in policy.constants.items()}
            return Member(name=name, kind="graph"), constants | {"program": _as_tensor(program)}
        case OnnxModel():
            return Member(name=name, kind="onnx"), {"model": _as_tensor(policy.contents)}
        case Imported():
            reference = _as_tensor(policy.reference.encode())
            return Member(name=name, kind="python"), {"reference": reference}
        case Switcher():
            described, tensors = store_switcher(policy)
            return Member(name=name, kind="bundle", ensemble=described), tensors
    raise TypeError(f"a bundle cannot hold the policy '{name}'")


def _restore_switcher(described: Switching, tensors: Tensors, allow_imports: bool) -> Switcher:
    task, members = described.task, described.constituents
    if "names" not in tensors or not tensors["names"].equal(_names([m.name for m in members])):
        raise InputError(f"the constituents in {MANIFEST} are not those that were trained")
    with torch.device("meta"):  # allocates nothing, whatever widths the manifest claims
        networks = ValueNetworks(task, len(members), described.widths)
    try:
        networks.load_state_dict(under("values.", tensors), assign=True)
    except RuntimeError as error:
        raise InputError(f"the weights do not fit what {MANIFEST} describes") from error
    policies = {}
    for index, member in enumerate(members):
        with naming(member.name):
            own = under(f"policies.{index}.", tensors)
            policies[member.name] = _restore(member, own, task, allow_imports)
    return Switcher(task, policies, networks, described.rule)


def _restore(
    member: Member, tensors: Tensors, task: TaskSpec, allow_imports: bool
) -> Policy | Switcher:
    if member.ensemble:
        switcher = _restore_switcher(member.ensemble, tensors, allow_imports)
        check_fit(switcher, task)
        return switcher
    if member.kind == "skill":
        return Skill(member.name, task)
    if member.kind == "python":
        return _import(_as_bytes(tensors["reference"]).decode(), allow_imports)
    policy = _restore_program(member, tensors)
    check_sizes(task, policy.inputs, policy.outputs)
    return policy


def _import(reference: str, allowed: bool) -> Imported:
    if not allowed:
        raise InputError(
            f"loading it would import and run the Python code {reference}. If you trust that, "
            "pass --allow-imports (allow_imports in Python and ROS)"
        )
    return Imported(reference)


def _restore_program(member: Member, tensors: Tensors) -> Network | Graph | OnnxModel:
    if member.kind == "onnx":
        return OnnxModel(_as_bytes(tensors["model"]))
    if member.kind == "graph":
        steps, result, inputs = json.loads(_as_bytes(tensors["program"]))
        constants = {int(slot): tensor for slot, tensor in under("constants.", tensors).items()}
        return Graph((Step(*step) for step in steps), constants, result, inputs)
    if member.layers is None:
        return Network(sequential(as_arrays(tensors), "", "tanh"))
    return Network(
        Layer(kind, {key: tensor.numpy() for key, tensor in under(f"{index}.", tensors).items()})
        for index, kind in enumerate(member.layers)
    )


def _names(names: list[str]) -> torch.Tensor:
    return _as_tensor("\n".join(names).encode())


def _as_tensor(contents: bytes) -> torch.Tensor:
    return torch.frombuffer(bytearray(contents), dtype=torch.uint8)


def _as_bytes(tensor: torch.Tensor) -> bytes:
    return tensor.numpy().tobytes()
