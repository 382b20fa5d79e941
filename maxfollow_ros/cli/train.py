"""`maxfollow train`."""

import argparse
from pathlib import Path
from typing import Any

from tqdm import tqdm

from maxfollow_ros.cli.flags import CommonFlags
from maxfollow_ros.files import parse_yaml, user_path, validate
from maxfollow_ros.settings import TrainSettings


class Flags(CommonFlags, TrainSettings):
    """Learn a value for each policy, and save the ensemble that follows the best."""

    config: Path | None = None
    """A YAML file with any of these settings, named with underscores. Flags override it."""


def main(arguments: list[str]) -> None:
    """Train with a progress bar, then print the validation scores."""
    flags = Flags.parse("train", arguments, **_configured(arguments))

    from maxfollow_ros import jobs
    from maxfollow_ros.cli.table import print_scores

    layout = "{percentage:3.0f}%|{bar}| {n_fmt} steps in {elapsed}{postfix}"
    with tqdm(
        total=flags.steps, bar_format=layout, unit_scale=True, mininterval=0.5, delay=1
    ) as bar:

        def show(progress: jobs.Progress) -> None:
            left = f"about {tqdm.format_interval(progress.seconds_left)} left"
            bar.set_postfix_str(f"{left}, {progress.latest or 'not scored yet'}", refresh=False)
            bar.update(progress.steps_spent - bar.n)

        ensemble, training = jobs.train(flags, show)
        bar.total = bar.n
        bar.set_postfix_str("", refresh=False)
    if flags.as_json:
        print(training.model_dump_json())
        return
    print_scores(training.validation, ensemble.constituents.task)
    if training.unstable_paths:
        print(f"{training.unstable_paths} rollouts went unstable, and were left out.")
    if flags.report:
        print(f"The report is {flags.out / jobs.TRAINING_REPORT}.")
    print(f"Saved {flags.out}. These episodes selected it; `maxfollow eval` runs fresh ones.")


def _configured(arguments: list[str]) -> dict[str, Any]:
    """The settings in the file after `--config`, if there is one."""
    parser = argparse.ArgumentParser("maxfollow train", add_help=False, allow_abbrev=False)
    parser.add_argument("--config", type=Path)
    known, others = parser.parse_known_args(arguments)
    if not known.config:
        return {}
    given = parse_yaml(user_path(known.config)) or {}
    # These two may come as flags.
    whole = {"task": "", "out": ""} | given if isinstance(given, dict) else given
    settings = validate(whole, TrainSettings, source=str(known.config))
    overridden = {"policy"} if any(word.startswith("--policy") for word in others) else set()
    return {name: getattr(settings, name) for name in given.keys() - overridden}
