"""Films a simulated run, with what the stack publishes drawn on it."""

from collections.abc import Sequence
from pathlib import Path

from rclpy.node import Node

from gem_core.values import Tracks
from gem_ros import convert, topics
from gem_ros.base import Latest
from gem_sim.judge import Verdict
from gem_sim.overlay import Overlay
from gem_sim.video import Video


class Filming:
    """Call `overlay.expose` at each exposure, `add` for each set of tracks, and `video.close` at the end."""

    def __init__(self, node: Node, path: Path) -> None:
        self.overlay, self.video = Overlay(), Video(path)
        self._mask = Latest(node, topics.MASK, convert.to_mask)
        self._task = Latest(node, topics.TASK, convert.to_task)

    def add(self, tracks: Tracks, verdicts: Sequence[Verdict]) -> None:
        """Write the picture of the newest mask."""
        mask, task = self._mask.value, self._task.value
        if mask and task and (picture := self.overlay.finish(mask, tracks, task, verdicts)):
            self.video.add(picture)
