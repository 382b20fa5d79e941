"""`maxfollow eval`."""

import tyro
from pydantic import Field
from tqdm import tqdm

from maxfollow_ros.cli.flags import CommonFlags
from maxfollow_ros.cli.table import print_scores
from maxfollow_ros.settings import Device, Seed, UserPath


class Flags(CommonFlags):
    """Score a bundle beside its constituents, on reference physics and on fresh episodes."""

    bundle: tyro.conf.Positional[UserPath]
    """The bundle's folder."""
    episodes: int = Field(100, gt=0, le=1_000_000)
    """How many episodes each of them runs."""
    seed: Seed = 0
    """The seed of the first episode; the next ones count up from it."""
    device: Device = "auto"
    """Where the value networks run. auto is the GPU if there is one."""


def main(arguments: list[str]) -> None:
    """Print the scores."""
    flags = Flags.parse("eval", arguments)

    from maxfollow_ros import jobs
    from maxfollow_ros.ensemble.bundle import load_bundle

    ensemble = load_bundle(flags.bundle, flags.device).ensemble
    task = ensemble.constituents.task
    steps = (len(ensemble.constituents) + 1) * flags.episodes * task.horizon
    with tqdm(total=steps, unit=" steps", unit_scale=True, leave=False, disable=None) as bar:
        scores = jobs.evaluate(ensemble, range(flags.seed, flags.seed + flags.episodes), bar.update)
    if flags.as_json:
        print(scores.model_dump_json())
    else:
        print_scores(scores, task.name)
