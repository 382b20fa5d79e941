"""Message packages that only real arms need. PyPI lacks them, so a demo builds its own."""

import hashlib
import importlib
import importlib.util
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import platformdirs

from maxfollow_ros.errors import InputError
from maxfollow_ros.files import SHARE

_DEFINITIONS = SHARE / "config" / "interfaces"
_MANIFEST = """<package format="3">
  <name>{name}</name> <version>0.0.0</version> <description>A part of {name}.</description>
  <maintainer email="nobody@example.org">Nobody</maintainer> <license>MIT</license>
  <member_of_group>rosidl_interface_packages</member_of_group>
</package>"""


def interface(name: str) -> Any:
    """The class of a type such as `control_msgs/action/GripperCommand`."""
    package, kind, member = name.split("/")
    try:
        return getattr(importlib.import_module(f"{package}.{kind}"), member)
    except (ImportError, AttributeError) as error:
        raise InputError(f"{name} is not installed: source a workspace with {package}") from error


def provide_interfaces(tell: Callable[[str], object]) -> list[Path]:
    """Let the processes that start from now on import every package. Returns the prefixes added."""
    sources = [path for path in sorted(_DEFINITIONS.iterdir()) if path.is_dir()]
    prefixes = [_built(path, tell) for path in sources if not importlib.util.find_spec(path.name)]
    for prefix in prefixes:
        for name, folder in (("PYTHONPATH", "python"), ("LD_LIBRARY_PATH", "lib")):
            paths = [str(prefix / folder), os.environ.get(name)]
            os.environ[name] = os.pathsep.join(filter(None, paths))
    return prefixes


def _built(source: Path, tell: Callable[[str], object]) -> Path:
    """A package's install prefix in the cache, for these definitions and this environment."""
    contents = b"".join(path.read_bytes() for path in sorted(source.glob("*/*")))
    digest = hashlib.sha256(contents + sys.prefix.encode()).hexdigest()[:16]
    cache = platformdirs.user_cache_path("maxfollow_ros", ensure_exists=True)
    if not (prefix := cache / f"{source.name}-{digest}").exists():
        tell(f"Building {source.name}, which is needed only once")
        with tempfile.TemporaryDirectory(dir=cache) as scratch:
            installed = _build(source, Path(scratch))
            if not prefix.exists():  # another demo may have been quicker
                installed.rename(prefix)
    return prefix


def _build(source: Path, scratch: Path) -> Path:
    name, folder = source.name, shutil.copytree(source, scratch / "source")
    shutil.copy(_DEFINITIONS / "CMakeLists.txt", folder)
    (folder / "package.xml").write_text(_MANIFEST.format(name=name))
    options = {
        "NAME": name,
        "CMAKE_INSTALL_PREFIX": scratch / "install",
        "CMAKE_PREFIX_PATH": sys.prefix,
        "PYTHON_INSTALL_DIR": "python",
        "Python3_EXECUTABLE": sys.executable,
        "BUILD_TESTING": "OFF",
    }
    configure = ["cmake", str(folder), *(f"-D{key}={value}" for key, value in options.items())]
    environment = {"AMENT_PREFIX_PATH": sys.prefix} | dict(os.environ)
    try:
        for command in (configure, ["cmake", "--build", ".", "--target", "install"]):
            subprocess.run(
                command, cwd=scratch, env=environment, capture_output=True, text=True, check=True
            )
    except (OSError, subprocess.CalledProcessError) as error:
        reason = " ".join(str(getattr(error, "stderr", error)).split())[-300:]
        raise InputError(
            f"cannot build {name}, which takes cmake, a C++ compiler and the `ros` extra: {reason}"
        ) from error
    return scratch / "install"
