"""Episodes run again to be looked at. They are deterministic, so they go just as they did."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import numpy as np
from PIL import Image

from gem_core.values import Array, Mask, Phase
from gem_learning.evaluate import Episode, Trial
from gem_learning.pilots import Pilot
from gem_sim.judge import Verdict
from gem_sim.overlay import Overlay
from gem_sim.video import Video


def picture(overlay: Overlay, pilot: Pilot, verdicts: Sequence[Verdict]) -> Image.Image | None:
    """The exposure that the pilot has just taken in."""
    overlay.expose(pilot.world, pilot.frames, pilot.world.time)
    mask = pilot.mask or Mask(pilot.world.time, np.zeros((0, 3)), np.zeros(6))
    return overlay.finish(mask, pilot.tracks, pilot.control.task, verdicts)


def video_name(seed: int) -> str:
    """The file that `film` writes."""
    return f"seed-{seed}.mp4"


def film(trial: Trial, folder: Path, seed: int) -> None:
    """Write a video of an episode."""
    overlay = Overlay()
    with closing(Video(folder / video_name(seed))) as video:
        for pilot in Episode(trial, seed).play():
            if shot := picture(overlay, pilot, ()):
                video.add(shot)


def chase(trial: Trial, seed: int) -> Array:
    """Rows of time, the object's place along the belt and the tool's, until the tool makes for the bin."""
    episode, rows = Episode(trial, seed), []
    for pilot in episode.play():
        if pilot.control.task.phase == Phase.DELIVER:
            break
        rows.append(
            (pilot.world.time, *(pilot.world.pose(name)[0, 3] for name in (episode.judge.body.name, "tool")))
        )
    return np.array(rows)
