"""The view node: the stack's own topics as the standard types that rviz2 shows."""

from collections.abc import Callable
from typing import Any

from gem_msgs import msg
from sensor_msgs.msg import PointCloud2
from visualization_msgs.msg import MarkerArray

from gem_core.kinematics import Kinematics
from gem_ros import convert, topics
from gem_ros.base import CellNode, run
from gem_ros.topics import Topic
from gem_setup import markers

CLOUD, MASK = Topic("gem/view/cloud", PointCloud2), Topic("gem/view/mask", PointCloud2)
MARKERS = Topic("gem/view/markers", MarkerArray)


class ViewNode(CellNode):
    """It listens to the stack only while someone listens to it."""

    def __init__(self) -> None:
        super().__init__("view")
        self._kinematics, self._fixtures = Kinematics(self.cell), markers.fixtures(self.cell)
        self._latest: dict[str, Any] = {}
        cloud, mask, self._markers = map(self.output, (CLOUD, MASK, MARKERS))
        self._routes: list[tuple[Any, Topic, Callable[[Any], None]]] = [
            (cloud, topics.CLOUD, lambda message: cloud.publish(message.cloud)),
            (mask, topics.MASK, lambda message: mask.publish(message.points)),
            (self._markers, topics.TASK, lambda message: self._latest.update(task=convert.to_task(message))),
            (
                self._markers,
                topics.ACTIONS,
                lambda message: self._latest.update(chunk=convert.to_chunk(message)),
            ),
            (self._markers, topics.TRACKS, lambda message: self._latest.update(tracks=message)),
        ]
        self._listening: dict[Topic, Any] = {}
        self.create_timer(0.1, self._on_timer)

    def _on_timer(self) -> None:
        for output, topic, callback in self._routes:
            wanted = output.get_subscription_count() > 0
            if wanted and topic not in self._listening:
                self._listening[topic] = topic.subscribe(self, callback)
            elif not wanted and topic in self._listening:
                self.destroy_subscription(self._listening.pop(topic))
        if topics.TASK in self._listening and (task := self._latest.get("task")):
            tracks = convert.to_tracks(self._latest.get("tracks", msg.Tracks()))
            state = ", ".join(each.text for each in self.diagnostics.of("control")[1:])
            live = markers.live(self.cell, self._kinematics, tracks, task, self._latest.get("chunk"), state)
            self._markers.publish(MarkerArray(markers=[*self._fixtures, *live]))


def main() -> None:
    run(ViewNode)


if __name__ == "__main__":
    main()
