"""The bundle: an ensemble on disk, as `bundle.yaml` and a safetensors file that it names."""

import hashlib
from pathlib import Path
from typing import NamedTuple

import yaml

from maxfollow_ros.ensemble.constituents import Constituents
from maxfollow_ros.ensemble.ensemble import Ensemble
from maxfollow_ros.ensemble.manifest import FORMAT_VERSION, MANIFEST, WEIGHTS, Manifest, Provenance
from maxfollow_ros.ensemble.policies.policy import Switcher
from maxfollow_ros.ensemble.policies.reading import check_size
from maxfollow_ros.ensemble.policies.stored import (
    MAX_WEIGHTS_BYTES,
    read_bundle,
    serialise,
    store_switcher,
)
from maxfollow_ros.ensemble.values import resolve_device
from maxfollow_ros.errors import InputError
from maxfollow_ros.files import check_writable, user_path, write_whole, writing
from maxfollow_ros.settings import Device


class Bundle(NamedTuple):
    """An ensemble, and how it was made."""

    ensemble: Ensemble
    training: Provenance


def load_bundle(folder: Path | str, device: Device = "auto", allow_imports: bool = False) -> Bundle:
    """Read a bundle, with its value networks on a device.

    No code in it is run. If it names a Python callable, that is imported only with `allow_imports`.
    """
    (task, policies, networks, rule), manifest = read_bundle(user_path(folder), allow_imports)
    networks.to(resolve_device(device))
    return Bundle(Ensemble(Constituents(task, policies), networks, rule), manifest.training)


def check_destination(folder: Path, overwrite: bool) -> None:
    """Raise unless a bundle can be saved there without losing one unasked."""
    if not overwrite and (folder / MANIFEST).exists():
        raise InputError(f"{folder} already holds a bundle: choose another folder, or overwrite")
    check_writable(folder / MANIFEST)


def save_bundle(bundle: Bundle, folder: Path, overwrite: bool = False) -> None:
    """Write a bundle. At every moment the folder holds the old one or the new one, whole."""
    manifest, weights = _serialise(bundle)
    if not overwrite and (folder / MANIFEST).exists():  # it has appeared since the check
        save_bundle(bundle, elsewhere := folder / manifest.weights_sha256[:8])
        raise InputError(f"{folder} already holds a bundle, so this one is in {elsewhere}")
    text = yaml.safe_dump(
        {"format_version": FORMAT_VERSION} | manifest.model_dump(mode="json"),  # that key first
        sort_keys=False,
        default_flow_style=None,
        allow_unicode=True,
    )
    outdated = set(folder.glob(WEIGHTS.format("[0-9a-f]" * 8))) - {folder / manifest.weights}
    write_whole(folder / manifest.weights, weights)
    write_whole(folder / MANIFEST, text.encode())
    for path in outdated:
        with writing(path):
            path.unlink()


def _serialise(bundle: Bundle) -> tuple[Manifest, bytes]:
    ensemble, constituents = bundle.ensemble, bundle.ensemble.constituents
    policies = dict(zip(constituents.names, constituents.policies, strict=True))
    described, tensors = store_switcher(
        Switcher(constituents.task, policies, ensemble.networks, ensemble.rule)
    )
    weights = serialise(tensors)
    check_size(len(weights), "the weights file", MAX_WEIGHTS_BYTES)
    checksum = hashlib.sha256(weights).hexdigest()
    return Manifest(**dict(described), weights_sha256=checksum, training=bundle.training), weights
