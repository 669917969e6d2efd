"""The stages' values to and from `gem_msgs`."""

import numpy as np
from gem_msgs import msg
from geometry_msgs.msg import Point, Vector3
from sensor_msgs.msg import PointCloud2, PointField

from gem_core.errors import GemError
from gem_core.orientation import Orientation
from gem_core.values import ActionChunk, Array, Cloud, Guidance, Mask, Phase, Status, Task, Track, Tracks
from gem_ros.images import packed
from gem_ros.stamps import FRAME, header, seconds

_FIELDS = ("x", "y", "z", "rgb")
_SWAP_RED_BLUE = [2, 1, 0, 3]  # A packed rgb field has blue in its lowest byte.


def _from_rows(stamp: float, rows: Array) -> PointCloud2:
    count, columns = rows.shape
    return PointCloud2(
        header=header(stamp),
        height=1,
        width=count,
        fields=[
            PointField(name=name, offset=4 * index, datatype=PointField.FLOAT32, count=1)
            for index, name in enumerate(_FIELDS[:columns])
        ],
        point_step=4 * columns,
        row_step=rows.nbytes,
        data=packed(rows),
        is_dense=True,
    )


def _to_rows(message: PointCloud2) -> Array:
    return np.frombuffer(message.data, np.float32).reshape(message.width, len(message.fields))


def _xyz(vector: Array) -> dict[str, float]:
    return dict(zip("xyz", vector.tolist(), strict=True))


def _vector(message: Point | Vector3) -> Array:
    return np.array([message.x, message.y, message.z])


def _colored(points: Array, colors: Array) -> Array:
    return np.hstack([points, np.take(colors, _SWAP_RED_BLUE, axis=1).view(np.float32)])


def from_cloud(cloud: Cloud) -> msg.Cloud:
    points = _from_rows(cloud.stamp, _colored(cloud.points, cloud.colors))
    return msg.Cloud(cloud=points, tool_pose=cloud.tool_pose, opening=float(cloud.opening))


def to_cloud(message: msg.Cloud) -> Cloud:
    rows = _to_rows(message.cloud)
    colors = np.take(rows[:, 3].copy().view(np.uint8).reshape(-1, 4), _SWAP_RED_BLUE, axis=1)
    return Cloud(seconds(message.cloud.header), rows[:, :3], colors, message.tool_pose, message.opening)


def from_mask(mask: Mask) -> msg.Mask:
    return msg.Mask(points=_from_rows(mask.stamp, mask.points), tool_pose=mask.tool_pose)


def to_mask(message: msg.Mask) -> Mask:
    return Mask(seconds(message.points.header), _to_rows(message.points), message.tool_pose)


def from_orientation(goal: Orientation) -> msg.Orientation:
    rows = goal.points.astype(np.float32)
    if goal.colors is not None:
        rows = _colored(rows, np.pad(goal.colors, ((0, 0), (0, 1))))
    return msg.Orientation(cloud=_from_rows(0.0, rows), capture=goal.capture, angle=float(goal.angle))


def _column(cloud: PointCloud2, field: PointField, kind: str) -> Array:
    shape, strides = (cloud.height, cloud.width), (cloud.row_step, cloud.point_step)
    return np.ndarray(shape, "<>"[cloud.is_bigendian] + kind, cloud.data, field.offset, strides).ravel()


def to_orientation(message: msg.Orientation) -> Orientation:
    """The cloud is a user's, so it may have any layout and further fields."""
    cloud, points, colors = message.cloud, np.zeros((0, 3)), None
    if cloud.width * cloud.height:
        if cloud.header.frame_id not in ("", FRAME):
            raise GemError(f"goal: the cloud is in the frame {cloud.header.frame_id!r}, not in {FRAME!r}")
        kinds = {PointField.FLOAT32: "f4", PointField.FLOAT64: "f8"}
        fields = {field.name: field for field in cloud.fields}
        try:
            columns = [_column(cloud, fields[name], kinds[fields[name].datatype]) for name in "xyz"]
            if rgb := fields.get("rgb", fields.get("rgba")):
                colors = (_column(cloud, rgb, "u4")[:, None] >> (16, 8, 0)).astype(np.uint8)
        except (KeyError, ValueError, TypeError) as error:
            raise GemError(
                "goal: the cloud needs float fields x, y and z, and data for every point"
            ) from error
        points = np.column_stack(columns).astype(float)
    return Orientation(points, message.angle, message.capture, colors)


def from_tracks(tracks: Tracks) -> msg.Tracks:
    each = [
        msg.Track(
            id=track.id,
            position=Point(**_xyz(track.position)),
            velocity=Vector3(**_xyz(track.velocity)),
            acceleration=Vector3(**_xyz(track.acceleration)),
            position_sigma=float(track.position_sigma),
            velocity_sigma=float(track.velocity_sigma),
            length=float(track.length),
        )
        for track in tracks.tracks
    ]
    return msg.Tracks(header=header(tracks.stamp), tracks=each)


def to_tracks(message: msg.Tracks) -> Tracks:
    stamp = seconds(message.header)
    each = [
        Track(
            t.id,
            stamp,
            _vector(t.position),
            _vector(t.velocity),
            _vector(t.acceleration),
            t.position_sigma,
            t.velocity_sigma,
            t.length,
        )
        for t in message.tracks
    ]
    return Tracks(stamp, tuple(each))


def from_task(task: Task) -> msg.Task:
    return msg.Task(
        header=header(task.stamp),
        skill=task.skill,
        phase=int(task.phase),
        target_id=task.target_id,
        attempt=task.attempt,
        commanded_opening=float(task.commanded_opening),
        gripping=bool(task.gripping),
        holding=bool(task.holding),
        hang=float(task.hang),
        swing=float(task.swing),
        armed=task.armed,
    )


def to_task(message: msg.Task) -> Task:
    return Task(
        seconds(message.header),
        message.skill,
        Phase(message.phase),
        message.target_id,
        message.attempt,
        message.commanded_opening,
        message.gripping,
        message.holding,
        message.hang,
        message.swing,
        message.armed,
    )


def from_chunk(chunk: ActionChunk) -> msg.ActionChunk:
    return msg.ActionChunk(
        header=header(chunk.stamp),
        target_id=chunk.target_id,
        attempt=chunk.attempt,
        anchor=Point(**_xyz(chunk.anchor)),
        offsets=chunk.offsets.ravel().tolist(),
        openings=chunk.openings.tolist(),
        status=int(chunk.status),
    )


def to_chunk(message: msg.ActionChunk) -> ActionChunk:
    return ActionChunk(
        seconds(message.header),
        message.target_id,
        message.attempt,
        _vector(message.anchor),
        np.reshape(message.offsets, (len(message.openings), 6)),
        np.array(message.openings),
        Status(message.status),
    )


def from_guidance(guidance: Guidance) -> msg.Guidance:
    return msg.Guidance(
        header=header(guidance.stamp), travel=guidance.travel, squeeze=float(guidance.squeeze)
    )


def to_guidance(message: msg.Guidance) -> Guidance:
    return Guidance(seconds(message.header), message.travel, message.squeeze)
