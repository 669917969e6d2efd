import array
import timeit
from dataclasses import astuple
from functools import partial

import numpy as np
import pytest

pytest.importorskip("gem_msgs", reason="needs ROS 2 and gem_msgs; run `make setup`")
from gem_msgs import msg
from rclpy.serialization import deserialize_message, serialize_message
from sensor_msgs.msg import JointState, PointCloud2, PointField

from gem_core.errors import GemError
from gem_core.values import ActionChunk, Cloud, Frame, Mask, Phase, Status, Task, Track, Tracks
from gem_ros import convert, images
from gem_ros.joints import JointCodec
from gem_sim.cameras import pinhole
from gem_sim_bridge.pacer import PATIENCE, Pacer


def sent(message):
    return deserialize_message(serialize_message(message), type(message))


@pytest.mark.parametrize("count", [0, 100])
def test_values_survive_the_wire(rng, count):
    points, colors = rng.random((count, 3), np.float32), rng.integers(256, size=(count, 4), dtype=np.uint8)
    values = {
        "cloud": Cloud(1.25, points, colors, rng.random(6), 0.03),
        "mask": Mask(1.25, points, rng.random(6)),
        "tracks": Tracks(1.25, (Track(3, 1.25, *rng.random((3, 3)), 0.1, 0.2, 0.3),)),
        "task": Task(1.25, "pick", Phase.INTERACT, 3, 4, 0.0, True, False),
        "chunk": ActionChunk(1.25, 3, 4, rng.random(3), rng.random((20, 6)), rng.random(20), Status.DONE),
    }
    for name, value in values.items():
        back = getattr(convert, f"to_{name}")(sent(getattr(convert, f"from_{name}")(value)))
        np.testing.assert_equal(astuple(back), astuple(value))


def test_message_constants_match_the_enums():
    assert all(getattr(msg.Task, phase.name) == phase for phase in Phase)
    assert all(getattr(msg.ActionChunk, status.name) == status for status in Status)


def test_an_oversized_image_is_refused_before_it_is_read():
    frame = Frame(
        "wrist", 2.5, np.ones((4, 6), np.uint16), 0.001, np.ones((4, 6, 3), np.uint8), pinhole(6, 4, 80)
    )
    messages = images.from_frame(frame)
    for message in messages:
        message.width = message.height = 4000
    with pytest.raises(GemError, match="4000x4000 is more pixels"):
        images.to_frame("wrist", *messages)


def test_images_in_other_layouts_give_the_same_frame(rng):
    pixels = (
        rng.integers(4000, size=(4, 6), dtype=np.uint16),
        rng.integers(256, size=(4, 6, 3), dtype=np.uint8),
    )
    frame = Frame("wrist", 2.5, pixels[0], 0.001, pixels[1], pinhole(6, 4, 80))
    depth, color, info = map(sent, images.from_frame(frame))
    np.testing.assert_equal(astuple(images.to_frame("wrist", depth, color, info)), astuple(frame))

    depth.data, depth.step, depth.is_bigendian = (
        images.packed(np.pad(frame.depth, ((0, 0), (0, 2))).astype(">u2")),
        16,
        1,
    )
    color.data, color.encoding = images.packed(frame.color[..., ::-1]), "bgr8"
    np.testing.assert_equal(astuple(images.to_frame("wrist", depth, color, info)), astuple(frame))

    depth.data = array.array("B", [0] * 10)
    with pytest.raises(GemError, match="less data"):
        images.to_frame("wrist", depth, color, info)
    depth.encoding = "mono8"
    with pytest.raises(GemError, match="mono8"):
        images.to_frame("wrist", depth, color, info)


def test_joints_go_by_name(cell):
    codec, names = JointCodec(cell), list(cell.arm.chain.names)
    arm = JointState(name=["extra", *names[::-1]], position=[9.0, *map(float, range(7, 0, -1))])
    assert codec.read(arm) is None
    assert codec.read(JointState(name=[cell.gripper.joint], position=[0.02])) is None
    assert (codec.read(arm).positions.tolist(), codec.read(arm).opening) == ([1, 2, 3, 4, 5, 6, 7], 0.04)
    assert codec.read(JointState(name=names[1:], position=[0.0] * 6)) is None


def test_time_waits_for_a_slow_stack_but_not_a_dead_one():
    pacer = Pacer(1.0)
    for peer in (pacer.control, pacer.sensing):
        peer.answer(0.0)
    assert pacer.wait(0.0, 0.0) == 0
    assert pacer.slowdown(0.0, 0.0) is None
    assert pacer.wait(1.0, 0.75) == pytest.approx(0.25)
    pacer.sensing.ask(0.95, 1.0)
    assert pacer.wait(1.01, 5.0) == 0
    assert pacer.wait(1.05, 5.0) > 0
    pacer.sensing.answer(0.95)
    assert pacer.wait(1.05, 6.0) == 0
    assert pacer.slowdown(5.0, 10.0) == pytest.approx(0.5)
    pacer.control.ask(5.0, 5.0)
    assert pacer.wait(5.0, 10.0) > 0
    assert pacer.wait(5.0, 10.1 + PATIENCE) == 0


def test_a_goal_cloud_may_have_any_layout(rng):
    points = rng.uniform(0.01, 0.05, (24, 3)) / 4 + 0.01
    rows = np.zeros((2, 14), [("rgb", "<u4"), ("z", "<f8"), ("x", "<f8"), ("y", "<f8")])  # A padded row too.
    points[5] = np.nan
    for name, column in zip("xyz", points.T, strict=True):
        rows[name][:, :12] = column.reshape(2, 12)
    fields = [PointField(name=n, offset=rows.dtype.fields[n][1], datatype=8, count=1) for n in "xyz"]
    rows["rgb"] = 0xFF102030
    fields.append(PointField(name="rgb", offset=0, datatype=7, count=1))
    cloud = PointCloud2(height=2, width=12, fields=fields, point_step=28, row_step=392, data=rows.tobytes())
    goal = convert.to_orientation(sent(msg.Orientation(cloud=cloud, angle=0.5)))
    np.testing.assert_array_equal(goal.points, np.unique(np.delete(points, 5, axis=0), axis=0))
    again = convert.to_orientation(sent(convert.from_orientation(goal)))
    np.testing.assert_allclose(again.points, goal.points, atol=1e-7)
    assert (again.angle, again.colors.tolist()) == (0.5, [[0x10, 0x20, 0x30]] * 23)

    cloud.height = 3
    with pytest.raises(GemError, match="data for every point"):
        convert.to_orientation(msg.Orientation(cloud=cloud))
    cloud.header.frame_id = "camera"
    with pytest.raises(GemError, match="frame 'camera'"):
        convert.to_orientation(msg.Orientation(cloud=cloud))


def test_large_messages_are_built_and_read_in_under_10_ms(rng):
    depth, color = np.ones((480, 640), np.uint16), np.ones((480, 640, 3), np.uint8)
    frame = Frame("wrist", 1.0, depth, 0.001, color, pinhole(640, 480, 80))
    cloud = Cloud(
        1.0, rng.random((300_000, 3), np.float32), np.ones((300_000, 4), np.uint8), np.zeros(6), 0.0
    )
    for work in (
        lambda: images.to_frame("wrist", *images.from_frame(frame)),
        partial(convert.from_cloud, cloud),
        partial(convert.to_cloud, convert.from_cloud(cloud)),
    ):
        assert min(timeit.repeat(work, number=1, repeat=20)) < 0.01
