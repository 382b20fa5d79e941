"""What tests of several subjects share."""

import ctypes.util
import sys
from pathlib import Path

import pytest

MAXFOLLOW = Path(sys.executable).with_name("maxfollow")
HAS_OSMESA = bool(ctypes.util.find_library("OSMesa"))
needs_osmesa = pytest.mark.skipif(not HAS_OSMESA, reason="needs OSMesa")


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}
