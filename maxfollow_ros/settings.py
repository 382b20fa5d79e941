"""Training settings. This one class gives the flags, the YAML keys and the ROS parameters."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from maxfollow_ros.files import Schema

_ANY_CASE = BeforeValidator(lambda given: str(given).lower().replace("_", "-"))
Device = Annotated[Literal["auto", "cpu", "cuda"], _ANY_CASE]
Algorithm = Annotated[Literal["policy-iteration", "max-iteration"], _ANY_CASE]

FIRST_TRAINING_SEED = 2**32  # episodes with lower seeds are never trained or selected on
Seed = Annotated[int, Field(ge=0, lt=FIRST_TRAINING_SEED // 2)]
UserPath = Annotated[Path, AfterValidator(Path.expanduser)]
# YAML takes 1e6 for text.
Count = Annotated[
    int,
    Field(gt=0),
    BeforeValidator(lambda given: float(given) if isinstance(given, str) else given),
]
Texts = Annotated[
    tuple[str, ...], BeforeValidator(lambda given: [given] if isinstance(given, str) else given)
]


class TrainSettings(Schema):
    """Learn a value for each policy, and save the ensemble that follows the best."""

    task: str
    """The task to solve: `maxfollow tasks` lists them."""
    out: UserPath
    """The folder to save the bundle in."""
    policy: Texts = ()
    """A CompoSuite checkpoint or a built-in skill; give several. By default, every skill."""
    algorithm: Algorithm = "policy-iteration"
    """max-iteration is the paper's. policy-iteration starts with it, then improves the switcher."""
    steps: Count = 1_000_000
    """The most simulator steps to spend, validation included."""
    seed: Seed = 0
    """The same seed repeats a run on the CPU."""
    hold: Count = 10
    """For how many steps a choice is kept."""
    margin: float = Field(0.0, ge=0)
    """By how much a constituent's value must lead the incumbent's to take over."""
    discount: float = Field(0.995, gt=0, le=1)
    """The weight of a reward one step later."""
    success_bonus: float = Field(1.0, ge=0)
    """What the values add to the reward of a successful step."""
    device: Device = "auto"
    """Where the value networks run. auto is the GPU if there is one."""
    threads: int = Field(0, ge=0, le=1024)
    """How many threads simulate; 0 for one on each core."""
    allow_imports: bool = False
    """Import the Python modules that a bundle among the policies names. That runs their code."""
    overwrite: bool = False
    """Replace the bundle in the output folder, once the new one is whole."""
