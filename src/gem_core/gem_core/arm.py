"""An arm's profile: its URDF and the figures that a URDF cannot hold."""

from pathlib import Path
from typing import Self

import numpy as np
from pydantic import Field, PositiveFloat, ValidationInfo, field_validator, model_validator

from gem_core import config_file
from gem_core.config_file import Section
from gem_core.errors import UnknownChoiceError
from gem_core.urdf import Chain, read_chain

DATA = Path(__file__).parent / "data"


def locate(kind: str, name: str | Path, folder: Path = Path()) -> Path:
    """A built-in `kind` (arm or cell) by name, or a YAML file's path taken from `folder`."""
    if Path(name).suffix or (folder / name).is_file():
        return folder / name
    built_in = {path.stem: path for path in sorted((DATA / f"{kind}s").glob("*.yaml"))}
    if str(name) not in built_in:
        raise UnknownChoiceError(kind, str(name), [*built_in, "or the path of a YAML file"])
    return built_in[str(name)]


class Arm(Section):
    """Position, velocity and effort limits come from the URDF. Lists follow the chain's order."""

    urdf: Path
    flange: str
    acceleration: tuple[PositiveFloat, ...]
    jerk: tuple[PositiveFloat, ...]
    home: tuple[float, ...]  # Fingers down, with the last joint in the middle of its range.
    reach: PositiveFloat  # The maker's figure.
    link_radius: PositiveFloat  # Points this near the arm's skeleton are the arm itself.
    prefix: str = ""  # What the joints' names begin with.
    driver: str = "the arm's driver"  # Named when its joint states are wrong.
    smooth: bool = False  # The arm faults on a step in its setpoint, so it needs trajectories.
    frames: dict[str, str] = Field(default_factory=dict)  # Other names for the base and the flange.

    @property
    def chain(self) -> Chain:
        """The joints from the base to the flange."""
        return read_chain(self.urdf, self.flange)

    @field_validator("urdf")
    @classmethod
    def _beside_the_profile(cls, path: Path, info: ValidationInfo) -> Path:
        return Path(info.context["folder"], path).resolve() if info.context else path

    @model_validator(mode="after")
    def _fits_the_chain(self) -> Self:
        chain = self.chain
        for key in ("acceleration", "jerk", "home"):
            if len(getattr(self, key)) != len(chain.names):
                raise ValueError(f"{key} needs one value for each of {', '.join(chain.names)}")
        if np.any((chain.lower > self.home) | (chain.upper < self.home)):
            raise ValueError("home is outside the joint limits; angles are in radians")
        return self


def load_arm(name: str | Path, folder: Path = Path()) -> Arm:
    """A built-in arm or a profile file."""
    return config_file.load(Arm, locate("arm", name, folder), "arm profile")
