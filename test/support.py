"""What tests of several subjects share."""

import ctypes.util
import sys
from pathlib import Path

import pytest

from maxfollow_ros.ensemble.bundle import load_bundle
from maxfollow_ros.learn.evaluation import play_ensemble
from maxfollow_ros.learn.rollouts import Rollouts
from maxfollow_ros.sim.catalogue import make_simulator

MAXFOLLOW = Path(sys.executable).with_name("maxfollow")
HAS_OSMESA = bool(ctypes.util.find_library("OSMesa"))
needs_osmesa = pytest.mark.skipif(not HAS_OSMESA, reason="needs OSMesa")


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def score_offline(bundle, seeds):
    """As `maxfollow eval` scores the ensemble, without its constituents."""
    ensemble = load_bundle(bundle).ensemble
    constituents = ensemble.constituents
    rollouts = Rollouts(make_simulator(constituents.task), constituents, ensemble.rule.hold)
    return play_ensemble(rollouts, ensemble, seeds).score
