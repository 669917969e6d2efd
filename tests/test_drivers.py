"""Each protocol, between GEM's side and the mock driver's, in one process."""

import json
import time
from collections import Counter
from dataclasses import replace
from types import SimpleNamespace
from uuid import uuid4

import mujoco
import numpy as np
import pytest

pytest.importorskip("control_msgs", reason="needs ROS 2 and the drivers' types; run `make setup`")
import rclpy
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.executors import SingleThreadedExecutor
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool
from test_simulator import block, empty_world, run

from gem_control.link import Link
from gem_control.stop_input import StopInput
from gem_core.cell import load_cell
from gem_core.errors import GemError
from gem_core.graph import real_graph
from gem_core.health import Finding, Level
from gem_core.isaac import in_isaac
from gem_core.kinematics import Kinematics
from gem_core.values import CONTROL_PERIOD, Command, Frame, Joints
from gem_perception.agreement import back_project
from gem_perception.camera_inputs import CameraInput
from gem_perception.stage import Perception
from gem_ros import diagnostics, images
from gem_ros.topics import Topic
from gem_setup.isaac_scene import export
from gem_sim.cameras import Cameras, pinhole
from gem_sim.scenario import Scenario
from gem_sim_bridge.mock_hardware import MockHardware


@pytest.fixture
def node():
    """In a namespace of its own, since an earlier test's servers may be found for a while yet."""
    rclpy.init()
    node, executor = rclpy.create_node("bench", namespace=f"drivers_{uuid4().hex}"), SingleThreadedExecutor()
    executor.add_node(node)

    def spin(times=8):
        for _ in range(times):
            executor.spin_once(timeout_sec=0)

    node.spin = spin
    yield node
    node.destroy_node()
    rclpy.shutdown()


def with_drivers(cell, arm=None, gripper=None):
    parts = {
        "arm": cell.hardware.arm.model_copy(update=arm),
        "gripper": cell.hardware.gripper.model_copy(update=gripper),
    }
    return cell.model_copy(update={"hardware": cell.hardware.model_copy(update=parts)})


def ahead():
    """A time at which no command is late."""
    return round(time.time()) + 1000.0


CELLS = {
    **{name: load_cell(name) for name in ("panda", "ur10e", "piper", "arx5")},
    "forward": with_drivers(
        load_cell("ur10e"),
        {"protocol": "forward_position", "joint_prefix": "left_"},
        {"protocol": "gripper_command"},
    ),
    "isaac": in_isaac(load_cell("panda")),
}


@pytest.mark.parametrize("name", CELLS)
def test_a_ramp_and_a_grasp_reach_the_driver_and_its_states_come_back(node, name):
    cell, now = CELLS[name], ahead()
    home, stroke = np.array(cell.arm.home), cell.gripper.stroke
    joints, heard, setpoints = Joints(now, home, stroke), [], []
    mock, link = MockHardware(node, cell, joints, lambda: now), Link(node, cell, heard.append)
    while any(finding.level for finding in link.findings() if "commands" in finding.subject):
        node.spin()
    for tick in range(160):
        now, share = now + CONTROL_PERIOD, (1 - np.cos(np.clip(tick - 30, 0, 100) * np.pi / 100)) / 2
        link.send(Command(now, home + 0.1 * share, 0 * home, 0.05 if tick < 80 else 0.0))
        node.spin()
        positions, opening = mock.setpoint(joints)
        setpoints.append((positions[0] - home[0], opening))
        mock.publish(joints := Joints(now, positions, max(opening, 0.03)))
    node.spin(20)
    assert mock.faults == Counter()
    assert 0.03 < setpoints[80][0] < 0.06  # It moves during the stream.
    assert setpoints[79][1] == pytest.approx(stroke if name == "panda" else 0.05)  # Franka's would grasp.
    assert setpoints[-1][1] <= 1e-9
    np.testing.assert_allclose([*heard[-1].positions, heard[-1].opening], [*home + 0.1, 0.03], atol=1e-6)


@pytest.mark.parametrize("trouble", ["clock back", "too late"])
def test_a_trajectory_that_is_out_of_time_makes_no_jump(node, trouble):
    cell, now = CELLS["ur10e"], ahead()
    home = np.array(cell.arm.home)
    joints = Joints(now, home, 0.08)
    mock, arm = MockHardware(node, cell, joints, lambda: now), Link(node, cell, lambda _: None).arm
    while arm.finding().level:
        node.spin()
    for tick in range(100):
        now += CONTROL_PERIOD
        command = Command(now, home + (max(tick - 30, 0) * CONTROL_PERIOD) ** 3, 0 * home, 0.08)
        if trouble == "too late" and tick >= 70:
            assert tick > 70 or not arm.send(replace(command, stamp=time.time() - 0.05))
        else:
            assert arm.send(command)
        now -= 30 * (trouble == "clock back" and tick == 70)  # While that one is on its way.
        node.spin()
        positions = mock.setpoint(joints)[0]
    assert mock.faults == Counter()
    assert (positions[0] - home[0] > 0.03) == (trouble == "clock back")


def test_wrong_joint_names_give_no_state_and_are_listed(node, cell):
    heard, publisher = [], Topic("franka/joint_states", JointState).publisher(node)
    link = Link(node, cell, heard.append)
    for _ in range(20):
        publisher.publish(JointState(name=[f"fr3_joint{n}" for n in range(1, 8)], position=cell.arm.home))
        node.spin()
    problems = "\n".join(str(each) for each in link.findings() if each.level == Level.ERROR)
    assert not heard
    for words in (
        "names seen are fr3_joint1, ",
        "libfranka 0.9",
        "nothing listens",
        "no GripperCommand action",
    ):
        assert words in problems
    assert with_drivers(cell, {"joint_prefix": "fr3_"}).driver_joints[0] == "fr3_joint1"


@pytest.mark.parametrize(
    ("speakers", "witnessed", "lost"),
    [("ab", False, []), ("", False, ["a", "b"]), ("a", True, ["b"]), ("a", False, [])],
    ids=["hears all", "hears none", "one is lost", "one is dead"],
)
def test_a_node_knows_whom_it_has_lost_since_a_stall(node, speakers, witnessed, lost, monkeypatch):
    clock = [0.0]
    monkeypatch.setattr(
        diagnostics, "time", SimpleNamespace(monotonic=lambda: clock[0], time_ns=time.time_ns)
    )
    own = diagnostics.Diagnostics(node, lambda: [Finding("node", Level.OK, "")])

    def period(seconds, names, hears):
        clock[0] += seconds
        own._on_timer()
        for name in names:
            values = [KeyValue(key="started", value="0"), KeyValue(key="hears", value=hears)]
            cell = diagnostics.hardware_id(node.get_namespace())
            status = DiagnosticStatus(name=f"{name}: node", hardware_id=cell, values=values)
            own._on_message(DiagnosticArray(status=[status]))

    period(0.5, "ab", "a b")
    for seconds in (3, *[0.5] * 14):
        period(seconds, speakers, "b" * witnessed)
    assert own.deaf_to == lost


def test_the_external_stop_must_keep_saying_false(node):
    stop, publisher = StopInput(node, "curtain"), Topic("curtain", Bool).publisher(node)
    assert "silent" in stop.cause()
    for pressed, cause in ((False, ""), (True, "the external stop on curtain is set")):
        deadline = time.monotonic() + 5
        while stop.cause() != cause:
            assert time.monotonic() < deadline
            publisher.publish(Bool(data=pressed))
            node.spin()
    time.sleep(0.15)
    assert "silent" in stop.cause()


@pytest.mark.parametrize("reliable", [True, False])
def test_one_wall_in_three_units_and_either_qos_gives_the_same_points(node, cell, reliable):
    camera = cell.cameras["wrist"].model_copy(update={"time_offset": -0.2})
    cell, frames = cell.model_copy(update={"cameras": {"wrist": camera}}), []
    inputs = CameraInput(node, cell, "wrist", lambda: 5.0, frames.append)
    assert "nothing comes on wrist/aligned" in inputs.finding().text
    quality = 5 if reliable else rclpy.qos.qos_profile_sensor_data
    publishers = [
        node.create_publisher(each.kind, each.name, quality) for each in images.camera_topics(camera)
    ]
    metres = np.full((48, 64), 0.4372, np.float32)
    metres[0, :2] = np.inf, np.nan
    base = Frame("wrist", 5.15, metres, 1.0, np.zeros((48, 64, 3), np.uint8), pinhole(64, 48, 70))
    whole = [
        replace(
            base, depth=np.nan_to_num(metres / unit, posinf=0).round().astype(np.uint16), depth_scale=unit
        )
        for unit in (1e-3, 1e-4)
    ]
    for frame in (base, *whole):
        frames.clear()
        while not frames:
            for publisher, message in zip(publishers[::-1], images.from_frame(frame)[::-1], strict=True):
                publisher.publish(message)
                node.spin()
        np.testing.assert_allclose(back_project(frames[-1]), back_project(base), atol=3e-4)
        assert frames[-1].stamp == pytest.approx(4.95)


@pytest.mark.parametrize("late", [0.05, 0.2])
def test_a_cameras_time_offset_puts_a_moving_object_back_in_one_place(node, cell, late):
    world = empty_world(cell, Scenario(belt_speed=0.2, ideal=True))
    world.add(block(-0.55))
    cameras, stages = Cameras(world), []
    publishers = {
        name: [each.publisher(node) for each in images.camera_topics(camera)]
        for name, camera in cell.cameras.items()
    }
    for offset in (0.0, -late):
        external = cell.cameras["external"].model_copy(update={"time_offset": offset})
        told = cell.model_copy(update={"cameras": cell.cameras | {"external": external}})
        stages.append(Perception(told))
        for name in cell.cameras:
            CameraInput(node, told, name, lambda: None, stages[-1].add_frame)
    for _ in range(8):
        run(world, 0.05)
        for stage in stages:
            stage.add_joints(world.joints())
        for frame in cameras.capture():
            stamped = replace(frame, stamp=frame.stamp + late * (frame.camera == "external"))
            for publisher, message in zip(publishers[frame.camera], images.from_frame(stamped), strict=True):
                publisher.publish(message)
            node.spin(20)
    lengths = [np.ptp((it := stage.poll().points)[abs(it[:, 2] - 0.04) < 0.003, 0]) for stage in stages]
    assert lengths == pytest.approx([0.037 + 0.2 * late, 0.037], abs=0.004)


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({}, "cell:=FILE"),
        ({"mock_hardware": "true", "speed": "30"}, "speed"),
        ({"mock_hardware": "yes"}, "true, false"),
    ],
)
def test_the_real_graph_refuses_what_would_be_unsafe(given, cause):
    with pytest.raises(GemError, match=cause):
        real_graph(given)


def test_the_real_graph_starts_disarmed_and_slow_and_drives_cameras_that_have_serials(tmp_path, cell_text):
    (tmp_path / "cell.yaml").write_text(
        cell_text.replace("mount: wrist", "mount: wrist\n    serial: 012345670123")
    )
    nodes = {node.name: node for node in real_graph({"cell": str(tmp_path / "cell.yaml")}).nodes}
    assert set(nodes) == {"perception", "policy", "tracking", "control", "guard", "realsense_wrist"}
    assert (nodes["control"].parameters["armed"], nodes["control"].parameters["speed"]) == (False, 0.3)
    assert load_cell(tmp_path / "cell.yaml").cameras["wrist"].serial == "012345670123"


@pytest.mark.parametrize("arm", ["panda", "piper"])
def test_the_isaac_scene_has_the_cells_robot_and_cameras(tmp_path, arm):
    cell = load_cell(arm)
    compile(export(cell, tmp_path).read_text(), "script", "exec")
    spec, scene = (
        mujoco.MjSpec.from_file(str(tmp_path / "robot.urdf")),
        json.loads((tmp_path / "cell.json").read_text()),
    )
    spec.compiler.fusestatic = False
    model = spec.compile()
    data = mujoco.MjData(model)
    for name, joint in (scene["joints"] | scene["fingers"]).items():
        data.joint(name).qpos = joint["home"]
    mujoco.mj_kinematics(model, data)
    tool, wrist = Kinematics(cell).frames(np.array(cell.arm.home))[-1], scene["cameras"]["wrist"]
    np.testing.assert_allclose(data.body(wrist["link"]).xpos, tool[:3, 3], atol=1e-5)
    assert np.linalg.norm(
        data.body("gem_left_finger").xpos - data.body("gem_right_finger").xpos
    ) == pytest.approx(cell.gripper.stroke)
    assert (tool @ wrist["pose"])[2, 2] > 0.8  # A USD camera looks along its -z.
