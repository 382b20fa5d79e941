"""Settings for training and evaluation. One class gives flags, YAML keys and ROS parameters."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from maxfollow_ros.files import Schema, user_path

_ANY_CASE = BeforeValidator(lambda given: str(given).lower().replace("_", "-"))
Device = Annotated[Literal["auto", "cpu", "cuda"], _ANY_CASE]
Algorithm = Annotated[Literal["policy-iteration", "max-iteration"], _ANY_CASE]

FIRST_TRAINING_SEED = 2**32  # episodes with lower seeds are never trained or selected on
Seed = Annotated[int, Field(ge=0, lt=FIRST_TRAINING_SEED // 2)]
UserPath = Annotated[Path, AfterValidator(user_path)]
# YAML takes 1e6 for text.
_EXPONENT = BeforeValidator(lambda given: float(given) if isinstance(given, str) else given)
Count = Annotated[int, Field(gt=0), _EXPONENT]
Texts = Annotated[
    tuple[str, ...], BeforeValidator(lambda given: [given] if isinstance(given, str) else given)
]


class Recipe(Schema):
    """The settings that decide what is learned."""

    task: str
    """A name that `maxfollow tasks` lists, a cell's YAML file, or gym:<id>."""
    policy: Texts = ()
    """A file, a bundle, a skill or module:callable; give several. By default, every skill."""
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
    horizon: Annotated[int, _EXPONENT] = Field(0, ge=0)
    """Steps in an episode of a gym: task; 0 for its own limit, or 1,000 if it has none."""


class Resources(Schema):
    """What a job may use."""

    device: Device = "auto"
    """Where the value networks run. auto is the GPU if there is one."""
    threads: int = Field(0, ge=0, le=1024)
    """How many threads simulate; 0 for one on each core."""
    ray: str = ""
    """The HOST:PORT of a Ray cluster to simulate on, or local to start one on this machine."""
    allow_imports: bool = False
    """Import the Python modules that a bundle names, which runs their code."""


class TrainSettings(Resources, Recipe):
    """Learn a value for each policy, and save the ensemble that follows the best."""

    out: UserPath
    """The folder to save the bundle in."""
    report: bool = True
    """Write report.html beside the bundle."""
    resume: bool = False
    """Go on from the unfinished run in the output folder, if there is one."""
    overwrite: bool = False
    """Replace the output folder's unfinished run, and its bundle once the new one is whole."""

    def recipe(self) -> dict[str, Any]:
        """The settings that decide what is learned, as plain data."""
        return self.model_dump(mode="json", include=set(Recipe.model_fields))


class EvalSettings(Resources):
    """Score a bundle beside its constituents, on reference physics and on fresh episodes."""

    bundle: UserPath
    """The bundle's folder."""
    episodes: Count = Field(100, le=1_000_000)
    """How many episodes each of them runs."""
    seed: Seed = 0
    """The seed of the first episode; the next ones count up from it."""
