"""A scripted operator's demonstrations, through a bag, to a dataset."""

import tracemalloc

import numpy as np
import pytest

pytest.importorskip("gem_msgs", reason="needs ROS 2 and gem_msgs; run `make setup`")
import yaml
from conftest import shared
from rclpy.serialization import serialize_message
from rosbags.highlevel import AnyReader
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer
from test_simulator import block, empty_world

from gem_control.stage import Control
from gem_core.cell import load_cell
from gem_core.errors import DatasetError
from gem_core.kinematics import Kinematics
from gem_core.values import Guidance, Phase, Status, Tracks
from gem_learning.dataset import Dataset
from gem_learning.hindsight import Hindsight
from gem_learning.takes import takes
from gem_policy.state import ANCHOR, GRIPPING, HANG, TO_TURN
from gem_ros import convert, images
from gem_ros.joints import JointCodec
from gem_sim.cameras import Cameras
from gem_sim.containers import container_for
from gem_sim.scenario import Placed, Scenario
from gem_teleop.bag_writer import Episode, message_types, type_name
from gem_teleop.importer import import_bags
from gem_teleop.playback import Playback

SPEED = 0.05
# Seconds, what to follow, the height, the turn from square to the block, and the trigger.
GRASP = [(1.0, None, 0, 0, 0), (1.2, 0, 0.11, 0, 0), (0.8, 0, 0.02, 0, 0), (0.5, 0, 0.02, 0, 1)]
SCRIPTS = {
    "pick": [*GRASP, (1.0, 0, 0.15, 0, 1)],
    "put": [
        *GRASP,
        (0.8, 0, 0.17, 0, 1),
        (1.6, 1, 0.17, 0, 1),
        (0.5, 1, 0.12, 0, 1),
        (0.4, 1, 0.12, 0, 0),
        (0.5, 1, 0.2, 0, 0),
    ],
    "rotate": [
        *GRASP,
        (1.0, 0, 0.05, 0.6, 1),
        (0.6, 0, 0.02, 0.6, 1),
        (0.4, 0, 0.02, 0.6, 0),
        (0.5, 0, 0.1, 0.6, 0),
    ],
}


def demonstrate(cell, skill):
    """The messages of a demonstration, each with its time and topic."""
    world, control, kinematics = (
        empty_world(cell, Scenario(belt_speed=SPEED)),
        Control(cell, guided=True),
        Kinematics(cell),
    )
    starts = [world.add(block(-0.4)).placed.x, -0.78]
    world.add(Placed(container_for(block().item, np.random.default_rng(3)), starts[1], 0, 0))
    cameras, codec, messages = Cameras(world), JointCodec(cell), []
    start = hand = kinematics.tool_pose(world.joints().positions)
    square = round(start[5] / (np.pi / 2)) * np.pi / 2
    control.start(skill)
    for seconds, target, height, turn, squeeze in SCRIPTS[skill]:
        for _ in range(round(seconds * 200)):
            now, joints = world.time, world.joints()
            if target is not None and control.task.phase == Phase.GUIDED:
                wanted = np.array([starts[target] + SPEED * (now + 0.1), 0, height, 0, 0, square + turn])
                hand = hand + np.clip(wanted - hand, -(most := np.array([0.0015] * 3 + [0.008] * 3)), most)
            control.guide.add(Guidance(now, hand - start, squeeze))
            control.add_joints(joints)
            control.add_tracks(Tracks(now, ()))
            command = control.step(now)
            messages.append((now, "/joint_states", codec.write(now, joints.positions, None, joints.opening)))
            messages.append((now, "/gem/task", convert.from_task(control.task)))
            for frame in cameras.capture() if world.frame_due else ():
                topics = images.camera_topics(cell.cameras[frame.camera])
                pairs = zip(topics[::-1], images.from_frame(frame)[::-1], strict=True)
                messages += [(now + 0.05, f"/{topic.name}", message) for topic, message in pairs]
            world.command(command.positions, command.opening)
            world.step()
    return sorted(messages, key=lambda each: each[0])


@pytest.fixture(scope="module")
def messages(cell):
    return demonstrate(cell, "pick")


@pytest.fixture(scope="module")
def types():
    return message_types()


def record(folder, messages, types):
    episode = Episode(folder, {topic: type_name(type(message)) for _, topic, message in messages}, types)
    for stamp, topic, message in messages:
        episode.write(topic, round(stamp * 1e9), serialize_message(message))
    return episode


def as_ros2_bag_record(path, parts, types, plugin, compression=CompressionMode.NONE):
    """A bag that is split into these lists of messages."""
    path.mkdir()
    kinds, names = {topic: type_name(type(message)) for _, topic, message in parts[0]}, []
    for number, part in enumerate(parts):
        writer = Writer(path / f"part_{number}", version=9, storage_plugin=plugin)
        writer.set_compression(compression, CompressionFormat.ZSTD)
        with writer:
            connections = {
                name: writer.add_connection(name, kind, typestore=types) for name, kind in kinds.items()
            }
            for stamp, topic, message in part:
                writer.write(connections[topic], round(stamp * 1e9), serialize_message(message))
        metadata = yaml.safe_load((writer.path / "metadata.yaml").read_text())
        names += metadata["rosbag2_bagfile_information"]["relative_file_paths"]
        (writer.path / names[-1]).rename(path / names[-1])
        (writer.path / "metadata.yaml").unlink()
    metadata["rosbag2_bagfile_information"]["relative_file_paths"] = names
    (path / "metadata.yaml").write_text(yaml.safe_dump(metadata))
    return path


def lessons(cell, shipped, bag, skill):
    (take,) = takes(Playback(bag, cell, ""), cell, shipped.config.preprocessing)
    return Hindsight(cell, shipped).lessons(take, skill)


def test_fingers_seen_by_a_camera_that_is_off_are_no_part_of_the_object(
    tmp_path, cell, shipped, messages, types
):
    (episode := record(tmp_path, messages, types)).keep()
    wrist = cell.cameras["wrist"]
    pose = wrist.pose.model_copy(update={"xyz": tuple(np.add(wrist.pose.xyz, (0, 0.004, 0)))})
    off = cell.model_copy(
        update={"cameras": cell.cameras | {"wrist": wrist.model_copy(update={"pose": pose})}}
    )
    (lesson,) = lessons(off, shipped, episode.path, "pick")
    for sample in (each for each in lesson.runs[0] if not each.facts[GRIPPING]):
        near = np.abs(sample.points[:, 0] - sample.facts[ANCHOR][0]) < 0.12  # Without the container.
        assert sample.points[sample.is_object & near, 2].max() < 0.046  # The block is 40 mm high.
        assert sample.facts[ANCHOR][2] < 0.046


def test_a_pick_loses_its_idle_start_and_the_belts_motion(tmp_path, cell, shipped, messages, types):
    (episode := record(tmp_path, messages, types)).keep()
    (lesson,) = lessons(cell, shipped, episode.path, "pick")
    run = lesson.runs[0]
    assert lesson.belt_speed == pytest.approx(SPEED, abs=0.005)
    assert run[0].actions[5, 2] < run[0].facts[2] - 0.03  # It sets off at once.
    assert [sample.status for sample in run] == [Status.RUNNING] * (len(run) - 1) + [Status.DONE]
    closing = next(sample for sample in run if sample.actions[3, 6] == 0)
    assert (
        np.abs(closing.actions[:, :2] - closing.facts[ANCHOR][:2]).max() < 0.015
    )  # It rode 50 mm meanwhile.
    inside = (np.abs(closing.points - (*closing.actions[0, :2], 0.03)) < (0.03, 0.016, 0.015)).all(axis=1)
    assert closing.is_object[inside].mean() > 0.95
    labelled = closing.points[closing.is_object]
    beside = labelled[np.abs(labelled[:, 0] - closing.facts[0]) < 0.1]
    assert np.mean((np.abs(beside[:, 1]) > 0.026) | (beside[:, 2] > 0.046)) < 0.05  # Not the fingers.

    for sample in (each for run in lesson.variants for each in run[:3]):  # The grasp goes with the block.
        top = sample.points[sample.is_object & (sample.points[:, 2] > 0.035), :2]
        top = top[np.linalg.norm(top - sample.facts[ANCHOR][:2], axis=1) < 0.1]
        assert np.linalg.norm(sample.actions[0, :2] - top.mean(axis=0)) < 0.012
        assert np.ptp(top @ (np.cos(sample.actions[0, 5]), np.sin(sample.actions[0, 5]))) < 0.048

    for _ in range(2):
        report = list(import_bags([tmp_path], tmp_path / "data", cell, shipped, None, ""))
    assert "1 demonstrations" in report[-1]
    assert len(Dataset([tmp_path / "data"])) == sum(map(len, lesson.runs + lesson.variants))
    assert len(list(tmp_path.glob("data/*.png"))) == 1


@pytest.mark.parametrize("skill", ["put", "rotate"])
def test_the_second_half_is_labelled_from_where_the_item_was_left(tmp_path, cell, shipped, types, skill):
    (episode := record(tmp_path, demonstrate(cell, skill), types)).keep()
    first, second = (lesson.runs[0] for lesson in lessons(cell, shipped, episode.path, skill))
    assert (first[0].skill, second[0].skill) == ("pick" if skill == "put" else skill, skill)
    assert second[0].facts[HANG] == pytest.approx(0.02, abs=0.003)
    assert (first[0].facts[TO_TURN], second[-1].facts[TO_TURN]) == pytest.approx(
        (0.6 * (skill == "rotate"), 0), abs=0.03
    )
    np.testing.assert_allclose(second[-1].facts[ANCHOR][:2], second[-1].facts[:2], atol=0.03)
    assert second[-1].status == Status.DONE


@pytest.mark.parametrize(
    ("plugin", "compression"),
    [(StoragePlugin.SQLITE3, CompressionMode.FILE), (StoragePlugin.MCAP, CompressionMode.STORAGE)],
)
def test_split_and_compressed_bags_give_the_same_clouds(tmp_path, cell, messages, types, plugin, compression):
    (ours := record(tmp_path, messages[:600], types)).keep()
    theirs = as_ros2_bag_record(
        tmp_path / "bag", [messages[:301], messages[301:600]], types, plugin, compression
    )
    pairs = list(zip(Playback(ours.path, cell, ""), Playback(theirs, cell, ""), strict=True))
    assert len(pairs) > 15
    assert all(np.array_equal(a.points, b.points) for (a, _), (b, _) in pairs)


def test_a_hole_between_two_files_is_reported_and_never_bridged(tmp_path, cell, shipped, messages, types):
    parts = [each for each in messages if each[0] < 2.4], [each for each in messages if each[0] > 2.7]
    bag = as_ros2_bag_record(tmp_path / "bag", parts, types, StoragePlugin.MCAP)
    report = import_bags([bag], tmp_path / "data", cell, shipped, None, "")
    assert "left out: it has a gap of 0.4" in next(report)
    with pytest.raises(DatasetError, match="no take"):
        next(report)


def test_memory_does_not_grow_with_the_bag(tmp_path, cell, messages, types):
    peaks = []
    for count in (len(messages) // 10, len(messages)):
        (episode := record(tmp_path, messages[:count], types)).keep()
        playback = Playback(episode.path, cell, "")
        tracemalloc.start()
        assert sum(1 for _ in playback) > count / 40
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.5 * peaks[0]


def test_a_bag_is_refused_when_unfinished_or_of_another_cell(tmp_path, cell, messages, types):
    episode = record(tmp_path, messages[:300], types)
    with pytest.raises(DatasetError, match="unfinished"):
        list(Playback(tmp_path / ".unfinished/episode-00001", cell, ""))
    episode.keep()
    with pytest.raises(DatasetError, match="lacks /line/.* it has /external/"):  # noqa: RUF043
        list(Playback(episode.path, cell, "line"))
    higher = cell.belt.model_copy(update={"pose": cell.belt.pose.model_copy(update={"xyz": (0.45, 0, 0.02)})})
    with pytest.raises(DatasetError, match="the cell that it was recorded in"):
        list(Playback(episode.path, cell.model_copy(update={"belt": higher}), ""))
    with pytest.raises(DatasetError, match="a joint is missing"):
        list(Playback(episode.path, load_cell("piper"), ""))
    with AnyReader([episode.path]) as reader:  # With no ROS, from the bag's own definitions.
        connection, _, raw = next(reader.messages([c for c in reader.connections if c.topic == "/gem/task"]))
        assert reader.deserialize(raw, connection.msgtype).skill == "pick"


@pytest.mark.parametrize("name", ["mcap/talker", "mcap/wbag", "sqlite3/talker"])
def test_missing_topics_are_named_beside_those_found(cell, name):
    with pytest.raises(DatasetError, match=r"lacks /external/.*/gem/task.*; it has /?\w"):
        list(Playback(shared(f"bags/{name}"), cell, ""))
