"""An unfinished training run on disk: a file for each round, and one for everything else."""

import contextlib
import fcntl
import os
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import safetensors.numpy
import safetensors.torch
import torch
from pydantic import JsonValue

from maxfollow_ros.arrays import under
from maxfollow_ros.ensemble.manifest import Widths
from maxfollow_ros.ensemble.score import Check, Score
from maxfollow_ros.errors import InputError
from maxfollow_ros.files import Schema, write_whole, writing
from maxfollow_ros.learn.oracle import Examples
from maxfollow_ros.learn.paths import Paths

FORMAT_VERSION = "1"


class Lesson(NamedTuple):
    """What one round ran. MaxIteration's labels are final, so its examples are kept too."""

    paths: Paths
    examples: Examples | None = None


class Standing(Schema):
    """Where a run stands after a round, but for its tensors."""

    identity: dict[str, JsonValue]  # what a run must share with this one to go on from it
    widths: Widths
    rounds: int
    rng: dict[str, JsonValue]
    steps_spent: int
    unstable_paths: int
    fill: float
    curve: tuple[Check, ...]
    warm_up: dict[str, Score]


class Saved(NamedTuple):
    """All that a run goes on from."""

    standing: Standing
    tensors: dict[str, torch.Tensor]
    lessons: Sequence[Lesson]


class Checkpoint:
    """The checkpoint of the run that will save its bundle in `out`."""

    def __init__(self, out: Path) -> None:
        self._folder = out / "maxfollow-checkpoint"
        self._state = self._folder / "state.safetensors"

    @contextlib.contextmanager
    def claimed(self) -> Iterator[None]:
        """Keep other runs out, and remove the checkpoint if the block ends well."""
        created = [each for each in (self._folder, *self._folder.parents) if not each.exists()]
        with writing(self._folder):
            self._folder.mkdir(parents=True, exist_ok=True)
            handle = os.open(self._folder, os.O_RDONLY)
        try:
            fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            os.close(handle)
            raise InputError(f"another run is training into {self._folder.parent}") from None
        try:
            yield
            shutil.rmtree(self._folder)
        finally:
            for folder in created:
                with contextlib.suppress(OSError):  # it holds something
                    folder.rmdir()
            os.close(handle)

    def exists(self) -> bool:
        """Whether there is a round to go on from."""
        return self._state.exists()

    def save(self, saved: Saved) -> None:
        """Add the newest round. A crash at any moment leaves this checkpoint or the one before."""
        standing, tensors, lessons = saved
        columns = {
            f"{part}.{name}": column
            for part, table in lessons[-1]._asdict().items()
            if table is not None
            for name, column in table._asdict().items()
        }
        state = safetensors.torch.save(
            {name: tensor.cpu().contiguous() for name, tensor in tensors.items()},
            {"format_version": FORMAT_VERSION, "standing": standing.model_dump_json()},
        )
        if len(lessons) == 1:  # an earlier run's state must not name this run's rounds
            with writing(self._state):
                self._state.unlink(missing_ok=True)
        try:
            write_whole(self._round(len(lessons) - 1), safetensors.numpy.save(columns))
            write_whole(self._state, state)
        except InputError as error:
            raise InputError(f"{error}. --resume goes on from the last round saved") from error

    def load(self) -> Saved:
        """Read it. No code in it is run."""
        try:
            with safetensors.safe_open(self._state, "pt") as file:
                header = file.metadata()
            if header["format_version"] != FORMAT_VERSION:
                raise ValueError(f"it has format {header['format_version']}, not {FORMAT_VERSION}")
            standing = Standing.model_validate_json(header["standing"])
            lessons = [self._lesson(number) for number in range(standing.rounds)]
            return Saved(standing, safetensors.torch.load(self._state.read_bytes()), lessons)
        except (OSError, LookupError, TypeError, ValueError, safetensors.SafetensorError) as error:
            reason = str(error).partition("\n")[0]
            raise InputError(f"cannot go on from {self._folder}: {reason}") from error

    def _lesson(self, number: int) -> Lesson:
        columns = safetensors.numpy.load(self._round(number).read_bytes())
        examples = under("examples.", columns)
        return Lesson(Paths(**under("paths.", columns)), Examples(**examples) if examples else None)

    def _round(self, number: int) -> Path:
        return self._folder / f"round-{number}.safetensors"
