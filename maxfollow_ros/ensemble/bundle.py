"""The bundle: an ensemble on disk, as `bundle.yaml` and `weights.safetensors`."""

import hashlib
import os
import shutil
import tempfile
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
from maxfollow_ros.settings import Device


class Bundle(NamedTuple):
    """An ensemble, and how it was made."""

    ensemble: Ensemble
    training: Provenance


def load_bundle(folder: Path | str, device: Device = "auto") -> Bundle:
    """Read a bundle, with its value networks on a device. No code in it is run."""
    folder = Path(folder).expanduser()
    manifest = read_manifest(folder)
    tensors = _read_weights(folder / WEIGHTS, manifest.weights_sha256)
    policies: dict[str, Policy] = {
        member.name: Skill(member.name, manifest.task)
        if member.kind == "skill"
        else Network(
            _under(f"policies.{index}.", tensors), manifest.task, f"{folder}: {member.name}"
        )
        for index, member in enumerate(manifest.constituents)
    }
    with torch.device("meta"):  # allocates nothing, whatever widths the manifest claims
        networks = ValueNetworks(manifest.task, len(policies), manifest.widths)
    try:
        networks.load_state_dict(_under("values.", tensors), assign=True)
    except RuntimeError as error:
        raise InputError(f"{folder}: {WEIGHTS} does not fit what {MANIFEST} describes") from error
    networks.to(resolve_device(device))
    ensemble = Ensemble(Constituents(manifest.task, policies), networks, manifest.rule)
    return Bundle(ensemble, manifest.training)


def check_destination(folder: Path, overwrite: bool) -> None:
    """Raise unless a bundle can be saved there without losing anything unasked."""
    try:
        present = {path.name for path in folder.iterdir()} if folder.exists() else set()
        if present - {MANIFEST, WEIGHTS}:
            raise InputError(f"{folder} holds files that are not a bundle's: choose another folder")
        if present and not overwrite:
            raise InputError(
                f"{folder} already holds a bundle: choose another folder, or overwrite"
            )
        parent = next(path for path in folder.resolve().parents if path.exists())
        tempfile.TemporaryFile(dir=parent).close()
    except OSError as error:
        raise InputError(f"cannot write a bundle to {folder}: {error.strerror}") from error


def save_bundle(bundle: Bundle, folder: Path, overwrite: bool = False) -> None:
    """Write a bundle beside its place, then move it in: a reader never sees half of one."""
    check_destination(folder, overwrite)
    try:
        _replace_folder(folder.resolve(), _serialise(bundle))
    except OSError as error:
        raise InputError(f"cannot write a bundle to {folder}: {error.strerror}") from error


def _replace_folder(folder: Path, files: dict[str, bytes]) -> None:
    folder.parent.mkdir(parents=True, exist_ok=True)
    staging = Path(tempfile.mkdtemp(prefix=f".{folder.name}-", dir=folder.parent))
    new, old = staging / "new", staging / "old"
    try:
        new.mkdir()
        for name, contents in files.items():
            with (new / name).open("wb") as file:
                file.write(contents)
                file.flush()
                os.fsync(file.fileno())
        if folder.exists():
            folder.rename(old)
        new.rename(folder)
    finally:
        if old.exists() and not folder.exists():
            old.rename(folder)
        shutil.rmtree(staging)


def _serialise(bundle: Bundle) -> dict[str, bytes]:
    constituents, networks = bundle.ensemble.constituents, bundle.ensemble.networks
    tensors = networks.state_dict(prefix="values.")
    members = []
    for index, (name, policy) in enumerate(
        zip(constituents.names, constituents.policies, strict=True)
    ):
        if isinstance(policy, Network):
            tensors |= {f"policies.{index}.{key}": value for key, value in policy.tensors.items()}
        members.append(
            Member(name=name, kind="network" if isinstance(policy, Network) else "skill")
        )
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
    text = yaml.safe_dump(
        manifest.model_dump(mode="json"),
        sort_keys=False,
        default_flow_style=None,
        allow_unicode=True,
    )
    return {WEIGHTS: weights, MANIFEST: text.encode()}


def _read_weights(path: Path, sha256: str) -> dict[str, torch.Tensor]:
    try:
        contents = path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    if hashlib.sha256(contents).hexdigest() != sha256:
        raise InputError(f"{path} is damaged: its checksum is not the one in {MANIFEST}")
    return safetensors.torch.load(contents)


def _under(prefix: str, tensors: dict[str, Any]) -> dict[str, Any]:
    return {
        key.removeprefix(prefix): value for key, value in tensors.items() if key.startswith(prefix)
    }
