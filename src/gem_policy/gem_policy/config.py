"""The network's shape and its preprocessing. Both are stored inside every checkpoint."""

from abc import abstractmethod
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from gem_core.config_file import Section
from gem_core.errors import UnknownChoiceError
from gem_core.values import BELT_HEIGHT

Count = Annotated[int, Field(gt=0, le=8192)]
Depth = Annotated[int, Field(gt=0, le=16)]
Sight = Literal["points", "positions", "images"]  # Points have colours and features, and give a mask.


class Preprocessing(Section):
    """How a cloud becomes the network's two views: the whole scene, and a crop about the target."""

    raised: float = BELT_HEIGHT  # Points above this are all candidates; lower ones are thinned.
    belt_stride: Count = 48
    points: Count = 512  # In each view.
    scene_scale: float = Field(default=0.5, gt=0)
    crop_scale: float = Field(default=0.08, gt=0)
    crop_radius: float = Field(default=0.18, gt=0)
    memory_period: float = 0.2  # Seconds between memory updates, in training and on the robot alike.


class Stage(Section):
    """One point-transformer stage: merge `pool` neighbours, then attend within patches of `patch`."""

    width: Count
    pool: Count
    patch: Count
    depth: Depth = 1


class ModelConfig(Section):
    """What GEM's network and the baselines have in common."""

    skills: tuple[str, ...] = ("pick",)
    chunk: int = Field(default=20, gt=1, le=20)
    preprocessing: Preprocessing = Preprocessing()
    cameras: Depth = 2  # Where it sees images.
    replan: float = Field(default=0.0, ge=0, le=0.5)  # The seconds that a chunk is left to run.
    linger: float | None = Field(default=None, gt=0)  # After so long at a grasp, chunks are left to run on.

    @property
    @abstractmethod
    def sight(self) -> Sight:
        """What the encoder is given."""

    def skill_index(self, skill: str) -> int:
        """A skill's row in the network's table."""
        if skill not in self.skills:
            raise UnknownChoiceError("skill for this checkpoint", skill, self.skills)
        return self.skills.index(skill)


class NetworkConfig(ModelConfig):
    """The defaults are the `small` preset."""

    encoder: Literal["tree", "voxels", "dinov2"] = "tree"
    stages: Annotated[tuple[Stage, ...], Field(min_length=1, max_length=8)] = (
        Stage(width=64, pool=4, patch=32),
        Stage(width=128, pool=2, patch=64),
        Stage(width=128, pool=1, patch=64),
        Stage(width=128, pool=1, patch=64),
    )
    head_width: Count = 32
    memory_tokens: int = Field(default=4, ge=0, le=8192)
    decoders: Depth = 3
    head: Literal["gmm", "direct", "diffusion", "flow"] = "gmm"
    components: Count = 5
    sorter: Annotated[int, Field(gt=0, le=256)] | None = None  # Its width, where it makes the mask.

    @property
    def width(self) -> int:
        """The paper's c."""
        return self.stages[-1].width

    @property
    def sight(self) -> Sight:
        return "images" if self.encoder == "dinov2" else "points"

    @model_validator(mode="after")
    def _divisible(self) -> Self:
        tokens = self.preprocessing.points
        if tokens & (tokens - 1):
            raise ValueError("the number of points must be a power of two")
        tree = self.encoder == "tree"
        for stage in self.stages:
            if (tree and tokens % (stage.pool * stage.patch)) or stage.width % (
                self.head_width if tree else 16
            ):
                raise ValueError("every stage needs whole patches and whole attention heads")
            tokens //= stage.pool
        if self.width % self.head_width:
            raise ValueError("the decoders need whole attention heads")
        return self
