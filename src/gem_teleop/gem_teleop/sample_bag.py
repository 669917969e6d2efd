"""A bag of simulated picks, of any length, on which to time the importer."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from rclpy.serialization import serialize_message

from gem_core.cell import Cell
from gem_learning.pilots import NetworkPilot
from gem_policy import checkpoint
from gem_ros import convert, images, topics
from gem_ros.joints import JointCodec
from gem_sim.feed import Stream
from gem_sim.scenario import Scenario
from gem_teleop.bag_writer import Episode, message_types, type_name


def _messages(cell: Cell, seconds: float) -> Iterator[tuple[float, topics.Topic, Any]]:
    feed, codec = Stream(cell, Scenario(), "pick", 0, 0), JointCodec(cell)
    world, pilot = feed.world, NetworkPilot(feed.world, checkpoint.load())
    pilot.control.start("pick")
    while (now := world.time) < seconds:
        pilot.drive()
        joints = world.joints()
        yield now, topics.JOINT_STATES, codec.write(now, joints.positions, None, joints.opening)
        if world.frame_due:
            yield now, topics.TASK, convert.from_task(pilot.control.task)
            for frame in pilot.frames:
                streams = images.camera_topics(cell.cameras[frame.camera])
                yield from ((now, *pair) for pair in zip(streams, images.from_frame(frame), strict=True))
        world.step()
        feed.update()


def write(folder: Path, cell: Cell, seconds: float) -> Path:
    """The new bag in `folder`. A minute takes 1.1 GB."""
    streams = (topic for camera in cell.cameras.values() for topic in images.camera_topics(camera))
    kinds = {f"/{each.name}": type_name(each.kind) for each in (topics.JOINT_STATES, topics.TASK, *streams)}
    bag = Episode(folder, kinds, message_types())
    for stamp, topic, message in _messages(cell, seconds):
        bag.write(f"/{topic.name}", round(stamp * 1e9), serialize_message(message))
    bag.keep()
    return bag.path
