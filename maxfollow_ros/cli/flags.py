"""Command-line flags from a settings class."""

from typing import Annotated

import pydantic
import tyro

from maxfollow_ros.errors import InputError
from maxfollow_ros.files import SchemaT, describe_problems

AsJson = Annotated[
    bool, tyro.conf.arg(name="json", help="Print one JSON object, and nothing else.")
]

_STYLE = (tyro.conf.UseAppendAction, tyro.conf.FlagCreatePairsOff)


def parse_flags(schema: type[SchemaT], verb: str, arguments: list[str]) -> SchemaT:
    """Settings from flags."""
    try:
        return tyro.cli(schema, prog=f"maxfollow {verb}", args=arguments, config=_STYLE)
    except pydantic.ValidationError as error:
        raise InputError(describe_problems(error)) from error
