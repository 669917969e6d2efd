"""A bag as the clouds that the perception node makes of it, one at a time."""

from bisect import bisect_right
from collections import deque
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from rclpy.serialization import deserialize_message
from rosbags.rosbag2 import Reader, ReaderError

from gem_core.cell import Cell
from gem_core.errors import DatasetError
from gem_core.health import Level
from gem_core.values import CLOCK_JUMP, Cloud, Joints, Task
from gem_perception.agreement import check_cameras
from gem_perception.camera_inputs import CameraInput
from gem_perception.stage import Perception
from gem_ros import convert, topics
from gem_ros.joints import JointCodec
from gem_teleop.bag_writer import type_name


class Playback:
    """Stands in for a node, so that a bag's messages take the same path as live ones."""

    def __init__(self, path: Path, cell: Cell, namespace: str) -> None:
        self._path, self._cell = path, cell
        self._prefix = f"/{namespace.strip('/')}/".replace("//", "/")
        self._listeners: dict[str, tuple[type, Callable[[Any], None]]] = {}
        self._stage, self._codec = Perception(cell), JointCodec(cell)
        self._joints: Joints | None = None
        self._tasks: deque[Task] = deque(maxlen=100)
        self._cameras = [
            CameraInput(self, cell, name, lambda: None, self._stage.add_frame) for name in cell.cameras
        ]
        topics.TASK.subscribe(self, self._on_task)

    def create_subscription(
        self, kind: type, name: str, callback: Callable[[Any], None], *_: Any, **__: Any
    ) -> None:
        """As a node's."""
        self._listeners[self._full(name)] = kind, callback

    def _full(self, name: str) -> str:
        return name if name.startswith("/") else self._prefix + name

    def _on_task(self, message: Any) -> None:
        task = convert.to_task(message)
        if self._tasks and task.stamp < self._tasks[-1].stamp - CLOCK_JUMP:
            self._tasks.clear()
        self._tasks.append(task)

    def _on_joints(self, message: Any) -> None:
        if joints := self._codec.read(message):
            self._joints = joints
            self._stage.add_joints(joints)

    def __iter__(self) -> Iterator[tuple[Cloud, Task]]:
        """Each cloud, with the task in force at its exposure."""
        try:
            with Reader(self._path) as reader:
                yield from self._play(reader)
        except (ReaderError, FileNotFoundError) as error:
            raise DatasetError(
                f"bag {self._path}: damaged, unfinished or no rosbag2 bag ({error})"
            ) from error

    def _play(self, reader: Reader) -> Iterator[tuple[Cloud, Task]]:
        found = sorted({each.topic for each in reader.connections if each.msgcount})
        guarded = self._full(topics.GUARDED_STATES.name) in found
        (topics.GUARDED_STATES if guarded else topics.JOINT_STATES).subscribe(self, self._on_joints)
        if missing := sorted(self._listeners.keys() - found):
            raise DatasetError(f"bag {self._path}: it lacks {', '.join(missing)}; it has {', '.join(found)}")
        wanted = [each for each in reader.connections if each.topic in self._listeners]
        for each in wanted:
            if each.msgtype != (name := type_name(self._listeners[each.topic][0])):
                raise DatasetError(f"bag {self._path}: {each.topic} is a {each.msgtype}, not a {name}")
        count = 0
        for connection, _, serialised in reader.messages(wanted):
            kind, callback = self._listeners[connection.topic]
            callback(deserialize_message(bytes(serialised), kind))
            if cloud := self._stage.poll():
                if not count:
                    self._check_cell()
                count += 1
                if before := bisect_right(self._tasks, cloud.stamp + 1e-6, key=lambda task: task.stamp):
                    yield cloud, self._tasks[before - 1]
        if not count:
            causes = [camera.problem for camera in self._cameras] + ["a joint is missing"] * (
                not self._joints
            )
            cause = next(filter(None, causes), "the cameras' stamps and the joints' never meet")
            raise DatasetError(f"bag {self._path}: it gives no cloud: {cause}")

    def _check_cell(self) -> None:
        """With another cell's file, every cloud would be wrong."""
        assert self._joints
        for camera in self._cameras:
            for finding in check_cameras(self._cell, list(filter(None, [camera.frame])), self._joints):
                if finding.level == Level.ERROR:
                    raise DatasetError(
                        f"bag {self._path}: is this the cell that it was recorded in? {finding}"
                    )
