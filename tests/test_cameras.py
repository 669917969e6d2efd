import time
from dataclasses import astuple, replace

import numpy as np
import pyrealsense2 as rs
import pytest
from conftest import shared

from gem_core.errors import GemError
from gem_core.health import Level, Pulse
from gem_core.values import Frame
from gem_perception import realsense
from gem_perception.agreement import back_project
from gem_perception.lens import undistorted
from gem_perception.stage import blind
from gem_sim.cameras import lumpy, pinhole

LENS = pinhole(64, 48, 70)


def record_software_camera(path, serial, unit):
    """Half a second of a device of the SDK's own making. It sees a wall 0.4 m away, and has its own clock."""
    device, streams = rs.software_device(), []
    device.register_info(rs.camera_info.serial_number, serial)
    depth, color = (
        np.full((48, 64), round(0.4 / unit), np.uint16),
        np.full((48, 64, 3), (200, 10, 30), np.uint8),
    )
    for kind, form, image in (
        (rs.stream.depth, rs.format.z16, depth),
        (rs.stream.color, rs.format.rgb8, color),
    ):
        lens, stream, sensor = rs.intrinsics(), rs.video_stream(), device.add_sensor(kind.name)
        lens.width, lens.height, lens.fx, lens.fy, lens.ppx, lens.ppy = astuple(LENS)[:6]
        stream.type, stream.fmt, stream.bpp, stream.uid = kind, form, image.strides[1], len(streams)
        stream.width, stream.height, stream.fps, stream.intrinsics = 64, 48, 30, lens
        streams.append((sensor, sensor.add_video_stream(stream).as_video_stream_profile(), image))
    streams[0][0].add_read_only_option(rs.option.depth_units, unit)
    apart = rs.extrinsics()
    apart.rotation, apart.translation = np.eye(3).ravel().tolist(), [0.05, 0, 0]
    streams[0][1].register_extrinsics_to(streams[1][1], apart)
    recorder = rs.recorder(str(path), device)
    for sensor, profile, _ in streams:
        sensor.open(profile)
        sensor.start(lambda frame: None)
    for number in range(1, 16):
        time.sleep(1 / 30)
        for sensor, profile, image in streams:
            frame = rs.software_video_frame()
            frame.stride, frame.bpp, frame.profile, frame.depth_units = *image.strides[:2], profile, unit
            frame.pixels, frame.frame_number = image, number
            frame.timestamp, frame.domain = 1000 * number / 30, rs.timestamp_domain.hardware_clock
            sensor.on_video_frame(frame)
    for sensor, *_ in streams:
        sensor.stop()
        sensor.close()
    recorder.pause()


def next_frame(camera):
    deadline = time.monotonic() + 10
    while not (frame := camera.read()):
        assert time.monotonic() < deadline
    return frame


@pytest.mark.parametrize("unit", [0.001, 0.0001])
def test_a_realsense_is_found_by_serial_aligned_scaled_stamped_and_opened_again(tmp_path, cell, unit):
    settings = cell.cameras["wrist"].model_copy(update={"serial": "0123", "mode": (64, 48, 30)})
    context = rs.context({"dds": False})
    camera = realsense.RealSense("wrist", settings, context)
    with pytest.raises(GemError, match="serial 0123; connected: none"):
        camera.read()
    record_software_camera(tmp_path / "camera.db3", "0123", unit)
    device = context.load_device(str(tmp_path / "camera.db3"))
    frame = next_frame(camera)
    assert 0 <= time.time() - frame.stamp < 0.5
    np.testing.assert_allclose(back_project(frame)[:, 2], 0.4, atol=1e-4)
    assert not frame.depth[24, :5].any()  # The 5 cm between the two lenses are 5.7 pixels.
    assert frame.color[0, 0].tolist() == [200, 10, 30]
    with pytest.raises(GemError, match="stopped sending"):
        for _ in range(100):
            camera.read()
    assert 0 <= -next_frame(camera).stamp + time.time() < 0.5
    camera.close()
    assert device.is_playback()


def test_a_d435_recording_plays_through_the_sdk(tmp_path):
    frame = realsense.first_frame(shared("rgbd/realsense_d435.bag"))
    assert (frame.color.shape, round(frame.intrinsics.fx)) == ((480, 640, 3), 613)  # The colour camera's.
    assert 1 < np.median(back_project(frame)[:, 2]) < 4
    (tmp_path / "no.bag").write_text("no")
    with pytest.raises(GemError, match="no.bag"):  # noqa: RUF043
        realsense.first_frame(tmp_path / "no.bag")


@pytest.mark.parametrize(("model", "k"), [("plumb_bob", (-0.2, 0, 0, 0, 0)), ("equidistant", (0, 0, 0, 0))])
def test_a_distorted_view_of_a_slope_comes_out_flat(model, k):
    lens = replace(pinhole(320, 240, 70), model=model, distortion=k)
    x, y = (np.mgrid[:240, :320][::-1] - [[[lens.cx]], [[lens.cy]]]) / lens.fx
    bent, true = np.hypot(x, y), np.linspace(0, 1.25, 2000)
    true = np.tan(bent) if model == "equidistant" else np.interp(bent, true * (1 + k[0] * true**2), true)
    depth = (0.5 / (1 - 0.4 * x * true / bent)).astype(np.float32)  # The plane z = 0.5 + 0.4 x.
    frame = Frame("a", 0.0, depth, 1.0, np.zeros((240, 320, 3), np.uint8), lens)
    errors = [np.abs(back_project(each) @ (-0.4, 0, 1) - 0.5).max() for each in (undistorted(frame), frame)]
    assert errors[0] < 0.0015 < 0.02 < errors[1]
    with pytest.raises(GemError, match="'fov'"):
        undistorted(replace(frame, intrinsics=replace(lens, model="fov", distortion=(0.9,))))


@pytest.mark.parametrize("value", [0, np.nan, np.inf, -1])
def test_a_frame_with_no_readings_is_blind(value):
    frame = Frame("a", 0.0, np.full((48, 64), value, np.float32), 1.0, np.zeros((48, 64, 3), np.uint8), LENS)
    assert blind(frame)
    frame.depth[:8] = 0.5
    assert not blind(frame)


def test_lumps_have_their_size_and_are_smooth(rng):
    lens = pinhole(640, 480, 69)
    errors = 1 / lumpy(np.full((480, 640), 1 / 0.8, np.float32), lens, 0.004, rng) - 0.8
    assert errors.std() == pytest.approx(0.004 * 0.8**2, rel=0.1)
    assert np.diff(errors).std() < 0.15 * errors.std()


@pytest.mark.parametrize(
    ("period", "age", "kept", "level", "words"),
    [
        (1 / 30, 0.05, 1000, Level.OK, "30 Hz, 50 ms old, 0.0% lost"),
        (1 / 30, 0.05, 10, Level.WARNING, "9.2% lost"),
        (1 / 6, 0.05, 1000, Level.ERROR, "14 Hz or more"),
        (1 / 30, 0.2, 1000, Level.ERROR, "200 ms old"),
        (1 / 30, -0.05, 1000, Level.ERROR, "50 ms in the future"),
        (1 / 30, 1.8e9, 1000, Level.ERROR, "another clock"),
        (0, 0.0, 1000, Level.ERROR, "do not advance"),
    ],
)
def test_a_streams_faults_are_named(period, age, kept, level, words):
    pulse = Pulse("camera", "topic", 14, 0.15)
    for index in range(1, 101):
        if index % kept:
            pulse.add(index * period, index * period + age, 0.0)
    assert pulse.finding(0.5).level == level
    assert words in pulse.finding(0.5).text
    assert "nothing comes on topic" in pulse.finding(1.5).text
