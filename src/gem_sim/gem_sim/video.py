"""Pictures to an MP4 file."""

from pathlib import Path

import imageio_ffmpeg
from PIL import Image

from gem_core.values import ACTION_PERIOD
from gem_sim.overlay import LENS


class Video:
    """Takes the overlay's pictures, at the cameras' rate."""

    def __init__(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()  # A path that cannot be written fails now, and in our words.
        options = ["-preset", "ultrafast", "-crf", "26", "-threads", "1", "-f", "mp4"]
        size = (LENS.width, LENS.height)
        self._writer = imageio_ffmpeg.write_frames(
            str(path.resolve()), size, fps=1 / ACTION_PERIOD, quality=None, output_params=options
        )
        self._writer.send(None)

    def add(self, picture: Image.Image) -> None:
        """Append a picture."""
        self._writer.send(picture.tobytes())

    def close(self) -> None:
        """Finish the file."""
        self._writer.close()
