"""Pictures of a run: the cell from outside, with the mask and the tracks drawn on it."""

from collections import deque
from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from gem_core.geometry import project, transform
from gem_core.values import Array, Frame, Mask, Phase, Task, Tracks
from gem_sim.cameras import pinhole
from gem_sim.judge import Verdict
from gem_sim.renderer import Renderer
from gem_sim.world import World

LENS = pinhole(960, 544, 62)
VIEWPOINT = transform((-0.05, 1.12, 0.8), (-2.02, 0, 2.88))
INSET_HEIGHT = 136
MASK_COLOR, TRACK_COLOR = (60, 255, 90), (255, 210, 0)


def _project(points: Array) -> Array:
    rays = project(LENS.matrix, VIEWPOINT, points)
    return rays[:, :2] / rays[:, 2:]


class Overlay:
    """A picture is taken at each exposure, and finished when the stack's answer to it arrives."""

    def __init__(self) -> None:
        self._renderer: Renderer | None = None
        self._taken: deque[tuple[float, Image.Image]] = deque(maxlen=10)
        self._font = ImageFont.load_default(18)

    def expose(self, world: World, frames: Sequence[Frame], stamp: float) -> None:
        """Take the picture that goes with these frames, which the stack knows by this stamp."""
        if not self._renderer or self._renderer.world is not world:
            self._renderer = Renderer(world)
        picture, right = Image.fromarray(self._renderer.render(VIEWPOINT, LENS)[1]), LENS.width
        for frame in frames:
            width = INSET_HEIGHT * frame.intrinsics.width // frame.intrinsics.height
            right -= width + 6
            picture.paste(
                Image.fromarray(frame.color).resize((width, INSET_HEIGHT)),
                (right, 6),
            )
        self._taken.append((stamp, picture))

    def finish(
        self, mask: Mask, tracks: Tracks, task: Task, verdicts: Sequence[Verdict]
    ) -> Image.Image | None:
        """The picture of the mask's exposure. Each arrow is one second of its track's velocity."""
        picture = next((picture for stamp, picture in self._taken if abs(stamp - mask.stamp) < 1e-6), None)
        if picture is None:
            return None
        draw = ImageDraw.Draw(picture)
        pixels = _project(mask.points)
        draw.point(np.concatenate([pixels, pixels + np.array((1, 0))]).ravel().tolist(), MASK_COLOR)
        for track in tracks.tracks:
            if track.id == task.target_id and task.phase in (Phase.DELIVER, Phase.RELEASE):
                continue  # The object has been lifted off its track.
            start, end = _project(np.array([track.position, track.position + track.velocity]))
            draw.line([*start, *end], TRACK_COLOR, 3)
            draw.ellipse([*start - 5, *start + 5], TRACK_COLOR)
            label = f"{track.id}: {np.linalg.norm(track.velocity):.2f} m/s"
            draw.text(
                tuple(start + np.array((10, -30))),
                label,
                TRACK_COLOR,
                self._font,
                stroke_width=2,
                stroke_fill="black",
            )
        picked = sum(verdict.success for verdict in verdicts)
        caption = f"{mask.stamp:.1f} s   {task.phase.name.lower()}"
        caption += f"   done {picked} of {len(verdicts)}" if verdicts else ""
        draw.text((12, 10), caption, "white", self._font, stroke_width=2, stroke_fill="black")
        return picture
