"""Command-line flags from a settings class."""

import sys
from typing import Annotated, Any, Self

import pydantic
import tyro

from maxfollow_ros.files import Schema, describe_problems

_INTEGERS = tyro.constructors.ConstructorRegistry()


@_INTEGERS.primitive_rule
def _allow_exponents(field: tyro.constructors.PrimitiveTypeInfo) -> Any:
    """Leave `2e6` for the schema to judge."""
    if field.type is not int:
        return None
    return tyro.constructors.PrimitiveConstructorSpec[float](
        nargs=1,
        metavar="INT",
        instance_from_str=lambda words: float(words[0]),
        is_instance=lambda value: isinstance(value, int),
        str_from_instance=lambda value: [str(value)],
    )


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
    def parse(cls, verb: str, arguments: list[str], **defaults: Any) -> Self:
        """Read a verb's flags. `defaults` replace the fields' own, and must be valid."""
        required = {
            name: tyro.MISSING for name, field in cls.model_fields.items() if field.is_required()
        }
        default = cls.model_construct(**required | defaults)
        style = (tyro.conf.UseAppendAction, tyro.conf.FlagCreatePairsOff)
        flags: Any = tyro.cli(
            cls,
            prog=f"maxfollow {verb}",
            args=arguments,
            default=default,
            config=style,
            registry=_INTEGERS,
        )
        return flags
