"""What calibration keeps of each look at the board, and the file that holds it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import BaseModel, ValidationError

from gem_core.errors import GemError
from gem_core.tensor_file import write_atomically
from gem_core.values import Array, Frame
from gem_setup import board


class Sighting(BaseModel):
    """The board's corners in one camera: each id's pixel, and the camera matrix by rows."""

    pixels: dict[int, tuple[float, float]]
    matrix: list[float]

    def shift(self, other: "Sighting") -> float:
        """How many pixels the corners that both have lie apart."""
        shared = [
            np.subtract(self.pixels[key], other.pixels[key]) for key in self.pixels.keys() & other.pixels
        ]
        return float(np.median(np.linalg.norm(shared, axis=1))) if shared else np.inf


class View(BaseModel):
    """The standing arm's joint positions, and each camera that saw the board."""

    positions: list[float]
    cameras: dict[str, Sighting]

    @classmethod
    def of(cls, positions: Array, frames: Sequence[Frame]) -> "View":
        """Find the board in these frames."""
        seen = {
            frame.camera: Sighting(pixels=pixels, matrix=frame.intrinsics.matrix.ravel().tolist())
            for frame in frames
            if (pixels := board.find(np.ascontiguousarray(frame.color)))
        }
        return cls(positions=positions.tolist(), cameras=seen)

    def near(self, other: "View", radians: float, pixels: float) -> bool:
        """Whether neither the arm nor the board has moved by more than this."""
        shifts = [
            self.cameras[name].shift(other.cameras[name]) for name in self.cameras.keys() & other.cameras
        ]
        return bool(
            np.abs(np.subtract(self.positions, other.positions)).max() < radians
            and max(shifts, default=np.inf) < pixels
        )


class Views(BaseModel):
    """The file."""

    format: Literal["gem-calibration-views"] = "gem-calibration-views"
    version: Literal[1] = 1
    views: list[View] = []

    @classmethod
    def load(cls, path: Path) -> "Views":
        """The views so far; none if there is no file yet."""
        try:
            return cls.model_validate_json(path.read_bytes()) if path.exists() else cls()
        except ValidationError as error:
            raise GemError(
                f"views {path}: damaged, or of another kind ({error.errors()[0]['msg']})"
            ) from error

    def save(self, path: Path) -> None:
        """Write the file whole."""
        write_atomically(path, self.model_dump_json().encode())
