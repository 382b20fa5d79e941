"""Command-line flags from a settings class."""

import sys
from typing import Annotated, Any, Self

import pydantic
import tyro

from maxfollow_ros.files import Schema, describe_problems


class CommonFlags(Schema):
    """What every verb takes."""

    as_json: Annotated[bool, tyro.conf.arg(name="json")] = False
    """Print one JSON object, and nothing else."""

    def __init__(self, **given: Any) -> None:
        try:
            super().__init__(**given)
        except pydantic.ValidationError as error:  # tyro would print pydantic's whole report
            sys.exit(f"error: {describe_problems(error)}")

    @classmethod
    def parse(cls, verb: str, arguments: list[str]) -> Self:
        """Read a verb's flags."""
        style = (tyro.conf.UseAppendAction, tyro.conf.FlagCreatePairsOff)
        return tyro.cli(cls, prog=f"maxfollow {verb}", args=arguments, config=style)
