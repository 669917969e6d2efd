"""The tracking node: `gem/mask` to `gem/tracks`."""

from gem_msgs import msg

from gem_ros import convert, topics
from gem_ros.base import CellNode, Latest, run
from gem_tracking.stage import Tracking, warm_up


class TrackingNode(CellNode):
    """Answers every mask, so that the controller can tell an empty belt from a dead camera."""

    def __init__(self) -> None:
        super().__init__("tracking")
        warm_up()
        self._stage = Tracking(self.cell)
        self._publisher = self.output(topics.TRACKS)
        self._task = Latest(self, topics.TASK, convert.to_task)
        topics.MASK.subscribe(self, self._on_mask)

    def _on_mask(self, message: msg.Mask) -> None:
        self._publisher.publish(
            convert.from_tracks(self._stage.update(convert.to_mask(message), self._task.value))
        )


def main() -> None:
    run(TrackingNode)


if __name__ == "__main__":
    main()
