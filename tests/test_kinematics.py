from importlib.metadata import files
from xml.etree import ElementTree

import mujoco
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from gem_core.geometry import matrix_to_pose, pose_to_matrix
from gem_core.kinematics import jacobian
from gem_core.reach import Reach
from gem_core.urdf import read_chain


@pytest.fixture(scope="module")
def vendor_urdf():
    return next(file.locate() for file in files("example-robot-data") if file.name == "panda.urdf")


def test_the_tool_is_where_mujoco_puts_it_on_the_vendors_panda(cell, kinematics, vendor_urdf, rng):
    robot = ElementTree.parse(vendor_urdf).getroot()
    for link in robot.findall("link"):
        for shape in link.findall("visual") + link.findall("collision"):
            link.remove(shape)
    spec = mujoco.MjSpec.from_string(ElementTree.tostring(robot, "unicode"))
    spec.compiler.fusestatic = False
    model = spec.compile()
    data, chain = mujoco.MjData(model), cell.arm.chain
    for _ in range(50):
        data.qpos[:7] = rng.uniform(chain.lower, chain.upper)
        mujoco.mj_kinematics(model, data)
        tool = cell.belt.pose.matrix @ kinematics.frames(data.qpos[:7])[-1]
        np.testing.assert_allclose(tool[:3, 3], data.body("panda_hand_tcp").xpos, atol=1e-6)
        np.testing.assert_allclose(tool[:3, :3].ravel(), data.body("panda_hand_tcp").xmat, atol=1e-4)


def test_the_limits_are_the_vendors(cell, vendor_urdf):
    theirs = read_chain(vendor_urdf, "panda_link8")
    for limit in ("lower", "upper", "velocity", "effort"):
        np.testing.assert_allclose(getattr(cell.arm.chain, limit), getattr(theirs, limit))


def test_the_jacobian_matches_finite_differences(kinematics, rng):
    positions = rng.uniform(-2, 2, 7)
    frames = kinematics.frames(positions)
    for joint, column in enumerate(jacobian(frames, kinematics.axes).T):
        moved = kinematics.frames(positions + 1e-6 * np.eye(7)[joint])[-1]
        turn = Rotation.from_matrix(moved[:3, :3] @ frames[-1, :3, :3].T).as_rotvec()
        np.testing.assert_allclose(column, np.r_[moved[:3, 3] - frames[-1, :3, 3], turn] / 1e-6, atol=1e-5)


def test_poses_match_scipy_and_round_trip(rng):
    for pose in rng.uniform(-1, 1, (100, 6)) * (1, 1, 1, 3, 1.5, 3):
        expected = Rotation.from_euler("xyz", pose[3:]) * Rotation.from_euler("x", np.pi)
        np.testing.assert_allclose(pose_to_matrix(pose)[:3, :3], expected.as_matrix(), atol=1e-12)
        np.testing.assert_allclose(matrix_to_pose(pose_to_matrix(pose)), pose, atol=1e-9)


def test_clamped_points_are_in_the_workspace_and_inside_points_stay(cell, rng):
    reach, space = Reach(cell), cell.workspace

    def inside(point, slack):
        radius = np.hypot(*(cell.belt.pose.matrix @ (*point, 1))[:2])
        return space.inner_radius - slack < radius < space.radius + slack and np.all(
            (point > np.subtract(space.lower, slack)) & (point < np.add(space.upper, slack))
        )

    for point in rng.uniform(-0.9, 0.9, (1000, 3)):
        assert inside(reach.clamp(point), 1e-9)
        assert np.array_equal(reach.clamp(point), point) == inside(point, 0)
