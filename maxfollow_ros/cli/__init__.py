"""The `maxfollow` command. Each verb imports its heavy libraries only when it runs."""

import argparse
import importlib
import os
import signal
import sys

from maxfollow_ros import __version__
from maxfollow_ros.errors import InputError

_VERBS = {
    "demo": "run a bundle on a simulated arm, over ROS 2",
    "train": "learn a value for each policy, and save a bundle",
    "eval": "score a bundle beside its constituents",
    "check": "say what keeps a real arm from running a bundle",
    "tasks": "list the tasks",
}


def main() -> None:
    """Run the verb on the command line."""
    parser = argparse.ArgumentParser(
        prog="maxfollow", description="Learn which of several robot policies to follow, and when."
    )
    parser.add_argument("--version", action="version", version=__version__)
    verbs = parser.add_subparsers(dest="verb", required=True)
    for verb, summary in _VERBS.items():
        verbs.add_parser(verb, help=summary, add_help=False)
    chosen, arguments = parser.parse_known_args()
    try:
        importlib.import_module(f"maxfollow_ros.cli.{chosen.verb}").main(arguments)
        sys.stdout.flush()
    except InputError as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    except BrokenPipeError:  # as after `| head`
        os._exit(128 + signal.SIGPIPE)
