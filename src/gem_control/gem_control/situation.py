"""What one control step knows."""

from dataclasses import dataclass

from gem_control.grip import Grip
from gem_core.values import ActionChunk, Array, Tracks


@dataclass(frozen=True)
class Situation:
    """`fault` names an input that cannot be trusted. `en_route` means that a planned move is not over."""

    now: float
    pose: Array  # The tool's, as commanded.
    velocity: Array
    held_up: float  # How much higher the tool is than that.
    tracks: Tracks
    chunk: ActionChunk | None
    grip: Grip
    fault: str
    en_route: bool
