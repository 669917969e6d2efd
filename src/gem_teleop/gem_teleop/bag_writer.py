"""Episodes as rosbag2 bags, one each. A bag gets its name only when it is whole and on the disk."""

import os
import shutil
from collections.abc import Mapping
from pathlib import Path

from ament_index_python import get_package_share_directory
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

UNFINISHED = ".unfinished"


def message_types() -> Typestore:
    """Jazzy's and GEM's. A bag carries their definitions, so it can be read with no ROS."""
    types = get_typestore(Stores.ROS2_JAZZY)
    for path in Path(get_package_share_directory("gem_msgs"), "msg").glob("*.msg"):
        types.register(get_types_from_msg(path.read_text(), f"gem_msgs/msg/{path.stem}"))
    return types


def type_name(kind: type) -> str:
    """A message class's name in a bag."""
    return f"{kind.__module__.split('.')[0]}/msg/{kind.__name__}"


class Episode:
    """A new bag in `folder`, for `topics` with these type names. A full disk raises OSError."""

    def __init__(self, folder: Path, topics: Mapping[str, str], types: Typestore, after: int = 0) -> None:
        # The one numbered `after` may be on its way from one folder to the other.
        paths = *folder.glob("episode-*"), *folder.glob(f"{UNFINISHED}/episode-*")
        taken = (path.name.removeprefix("episode-") for path in paths)
        self.number = 1 + max([after, *(int(name) for name in taken if name.isdecimal())])
        self.path = folder / f"episode-{self.number:05d}"
        self._writer = Writer(
            folder / UNFINISHED / self.path.name, version=9, storage_plugin=StoragePlugin.MCAP
        )
        self._writer.open()
        self.whole = False
        self._connections = {
            name: self._writer.add_connection(name, kind, typestore=types) for name, kind in topics.items()
        }

    def write(self, topic: str, nanoseconds: int, serialised: bytes) -> None:
        """Add a message."""
        self._writer.write(self._connections[topic], nanoseconds, serialised)

    def keep(self) -> None:
        """Finish the bag."""
        self._writer.close()
        self.whole = True
        for path in self._writer.path.iterdir():
            with path.open("rb") as file:
                os.fsync(file.fileno())
        self._writer.path.rename(self.path)

    def discard(self) -> None:
        """Remove it."""
        shutil.rmtree(self._writer.path)
        self._writer.abort()
