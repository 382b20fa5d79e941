"""The bundle: an ensemble on disk, as `bundle.yaml` and a safetensors file that it names."""

import contextlib
import hashlib
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import safetensors.torch
import torch
import yaml

from maxfollow_ros.ensemble.constituents import Constituents, Policy
from maxfollow_ros.ensemble.ensemble import Ensemble
from maxfollow_ros.ensemble.manifest import (
    MANIFEST,
    WEIGHTS,
    Manifest,
    Member,
    Provenance,
    read_manifest,
)
from maxfollow_ros.ensemble.network import Network
from maxfollow_ros.ensemble.skills import Skill
from maxfollow_ros.ensemble.values import ValueNetworks, resolve_device
from maxfollow_ros.errors import InputError
from maxfollow_ros.files import write_whole
from maxfollow_ros.settings import Device


class Bundle(NamedTuple):
    """An ensemble, and how it was made."""

    ensemble: Ensemble
    training: Provenance


def load_bundle(folder: Path | str, device: Device = "auto", allow_imports: bool = False) -> Bundle:
    """Read a bundle, with its value networks on a device. No code in it is run."""
    folder = Path(folder).expanduser()
    manifest = read_manifest(folder)
    tensors = _read_weights(folder, manifest)
    policies: dict[str, Policy] = {}
    for index, member in enumerate(manifest.constituents):
        if member.kind == "skill":
            policies[member.name] = Skill(member.name, manifest.task)
        else:
            layers = _under(f"policies.{index}.", tensors)
            policies[member.name] = Network(layers, manifest.task, f"{folder}: {member.name}")
    with torch.device("meta"):  # allocates nothing, whatever widths the manifest claims
        networks = ValueNetworks(manifest.task, len(policies), manifest.widths)
    try:
        networks.load_state_dict(_under("values.", tensors), assign=True)
    except RuntimeError as error:
        raise InputError(f"{folder}: the weights do not fit what {MANIFEST} describes") from error
    networks.to(resolve_device(device))
    ensemble = Ensemble(Constituents(manifest.task, policies), networks, manifest.rule)
    return Bundle(ensemble, manifest.training)


def check_destination(folder: Path, overwrite: bool) -> None:
    """Raise unless a bundle can be saved there without losing one unasked."""
    if not overwrite and (folder / MANIFEST).exists():
        raise InputError(f"{folder} already holds a bundle: choose another folder, or overwrite")
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    with _writing_to(folder):
        tempfile.TemporaryFile(dir=nearest).close()


def save_bundle(bundle: Bundle, folder: Path, overwrite: bool = False) -> None:
    """Write a bundle. At every moment the folder holds the old one or the new one, whole."""
    manifest, weights = _serialise(bundle)
    if not overwrite and (folder / MANIFEST).exists():  # it has appeared since the check
        save_bundle(bundle, elsewhere := folder / manifest.weights_sha256[:8])
        raise InputError(f"{folder} already holds a bundle, so this one is in {elsewhere}")
    text = yaml.safe_dump(
        manifest.model_dump(mode="json"),
        sort_keys=False,
        default_flow_style=None,
        allow_unicode=True,
    )
    with _writing_to(folder):
        folder.mkdir(parents=True, exist_ok=True)
        outdated = set(folder.glob(WEIGHTS.format("[0-9a-f]" * 8))) - {folder / manifest.weights}
        write_whole(folder / manifest.weights, weights)
        write_whole(folder / MANIFEST, text.encode())
        for path in outdated:
            path.unlink()


@contextlib.contextmanager
def _writing_to(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot write a bundle to {folder}: {error.strerror}") from error


def _serialise(bundle: Bundle) -> tuple[Manifest, bytes]:
    constituents, networks = bundle.ensemble.constituents, bundle.ensemble.networks
    tensors = networks.state_dict(prefix="values.") | {"names": _as_tensor(constituents.names)}
    members = []
    for index, policy in enumerate(constituents.policies):
        if isinstance(policy, Skill):
            members.append(Member(name=policy.name, kind="skill"))
        elif isinstance(policy, Network):
            members.append(Member(name=constituents.names[index], kind="network"))
            tensors |= {f"policies.{index}.{key}": value for key, value in policy.tensors.items()}
        else:
            raise TypeError(f"a bundle cannot hold the policy '{constituents.names[index]}'")
    weights = safetensors.torch.save(
        {key: value.cpu().contiguous().clone() for key, value in tensors.items()}
    )
    manifest = Manifest(
        task=constituents.task,
        constituents=tuple(members),
        rule=bundle.ensemble.rule,
        widths=networks.widths,
        weights_sha256=hashlib.sha256(weights).hexdigest(),
        training=bundle.training,
    )
    return manifest, weights


def _read_weights(folder: Path, manifest: Manifest) -> dict[str, torch.Tensor]:
    path = folder / manifest.weights
    try:
        contents = path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    if hashlib.sha256(contents).hexdigest() != manifest.weights_sha256:
        raise InputError(f"{path} is damaged: its checksum is not the one in {MANIFEST}")
    tensors = safetensors.torch.load(contents)
    if not tensors["names"].equal(_as_tensor([member.name for member in manifest.constituents])):
        raise InputError(
            f"{folder}: the constituents in {MANIFEST} are not those that were trained"
        )
    return tensors


def _as_tensor(names: list[str]) -> torch.Tensor:
    return torch.tensor(list("\n".join(names).encode()), dtype=torch.uint8)


def _under(prefix: str, tensors: dict[str, Any]) -> dict[str, Any]:
    return {
        key.removeprefix(prefix): value for key, value in tensors.items() if key.startswith(prefix)
    }
