"""A baseline's shape."""

from typing import Annotated, Literal

from pydantic import Field

from gem_policy.config import Depth, ModelConfig, Sight

Width = Annotated[int, Field(gt=0, le=4096, multiple_of=8)]


class BaselineConfig(ModelConfig):
    """The defaults are Simple DP3's, and for the rest sizes that train on a CPU."""

    baseline: Literal["dp3", "dp", "act", "convmlp"]
    features: Width = 64  # Of the point encoder's output, and of the state's.
    resnet: Width = 16  # Its first stage's width. ResNet-18 has 64.
    unet: Annotated[tuple[Width, ...], Field(min_length=2, max_length=3)] = (128, 256, 384)
    power: Literal[1, 2] = 2  # Of the error, in the denoising loss.
    width: int = Field(default=128, gt=0, le=4096, multiple_of=32)  # ACT's, and a quarter of ConvMLP's.
    layers: Depth = 2  # In each of ACT's three transformers.
    chunk: int = Field(default=20, gt=0, le=20, multiple_of=4)

    @property
    def sight(self) -> Sight:
        return "positions" if self.baseline == "dp3" else "images"
