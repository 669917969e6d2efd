from dataclasses import replace

import cv2
import numpy as np
import pytest
import yaml
from conftest import shared
from PIL import Image
from scipy.spatial.transform import Rotation
from test_command_line import gem, gem_here

from gem_control.ik import solve
from gem_core.cell import Box, Placement, load_cell
from gem_core.errors import GemError
from gem_core.geometry import transform
from gem_core.health import Level
from gem_core.kinematics import Kinematics
from gem_core.values import Frame
from gem_perception.agreement import check_cameras
from gem_setup import board
from gem_setup.calibration import calibrate
from gem_setup.cell_edit import write_poses
from gem_setup.handeye import imported_pose
from gem_setup.saved_frame import load_frame
from gem_setup.views import View, Views
from gem_sim.cameras import Cameras, pinhole
from gem_sim.items import random_item
from gem_sim.scenario import Placed, Scenario, draw_episode
from gem_sim.world import World, standing_at

LENSES = {"wrist": pinhole(640, 480, 80), "external": pinhole(1280, 720, 69)}


def photograph(name, camera_to_board, rng):
    """The printed page as a camera sees it: drawn three times too large, averaged down, blurred and noisy."""
    lens, page = LENSES[name], np.pad(board.picture(80), 20, constant_values=255)
    size = board.SQUARE / 80
    to_metres = np.array(
        [[size, 0, -size * (page.shape[1] - 1) / 2], [0, -size, size * (page.shape[0] - 1) / 2], [0, 0, 1]]
    )
    larger = np.array([[3, 0, 1], [0, 3, 1], [0, 0, 1]])
    warp = larger @ lens.matrix @ np.linalg.inv(camera_to_board)[:3, [0, 1, 3]] @ to_metres
    grey = cv2.warpPerspective(page, warp, (3 * lens.width, 3 * lens.height), borderValue=70)
    grey = cv2.GaussianBlur(
        cv2.resize(grey, (lens.width, lens.height), interpolation=cv2.INTER_AREA), (0, 0), 0.6
    )
    grey = (25 + 0.75 * grey + 3 * rng.standard_normal(grey.shape, np.float32)).clip(0, 255).astype(np.uint8)
    return Frame(name, 0.0, grey, 1.0, np.dstack([grey] * 3), lens)


def apart(first, second):
    change = np.linalg.inv(first) @ second
    return 1000 * np.linalg.norm(change[:3, 3]), np.degrees(Rotation.from_matrix(change[:3, :3]).magnitude())


def moved(cell, cameras, belt=None):
    changed = {
        name: each.model_copy(update={"pose": Placement.of(cameras.get(name, each.pose.matrix))})
        for name, each in cell.cameras.items()
    }
    pose = cell.belt.pose if belt is None else Placement.of(belt)
    return cell.model_copy(update={"cameras": changed, "belt": cell.belt.model_copy(update={"pose": pose})})


def session(cell, seed):
    """A cell that is centimetres and degrees from its file, and 24 views of a board on its belt."""
    rng = np.random.default_rng(seed)
    errors = [transform(rng.normal(0, 0.01, 3), rng.normal(0, 0.03, 3)) for _ in range(3)]
    errors[2][0, 3] = 0  # Nothing marks a place along the belt.
    cameras = {
        name: each.pose.matrix @ error
        for (name, each), error in zip(cell.cameras.items(), errors, strict=False)
    }
    true, views, yaw = moved(cell, cameras, cell.belt.pose.matrix @ errors[2]), [], rng.uniform(-3, 3)
    kinematics = Kinematics(true)
    for x in [-0.1] * 12 + [-0.4] * 4 + [-0.25] * 4 + [0.2] * 4:
        pose = kinematics.neutral_pose(np.array([x, 0, 0.22])) + rng.uniform(-1, 1, 6) * (
            0.04,
            0.04,
            0.05,
            0.35,
            0.35,
            1.2,
        )
        positions, to_board = (
            solve(kinematics, np.array(cell.arm.home), pose),
            np.linalg.inv(transform((x, 0, 0.003), (0, 0, yaw))),
        )
        parents = {"wrist": kinematics.frames(positions)[-1], "external": kinematics.base_to_belt}
        frames = [photograph(name, to_board @ parents[name] @ cameras[name], rng) for name in cameras]
        views.append(View.of(positions + rng.normal(0, 1e-4, 7), frames))
    return true, views


@pytest.fixture(scope="module")
def taken(cell):
    return session(cell, 0)


def test_a_simulated_cell_is_recovered_to_2_mm_and_a_third_of_a_degree(tmp_path, cell_text, taken):
    true, views = taken
    (tmp_path / "cell.yaml").write_text(cell_text)
    Views(views=views).save(tmp_path / "new.views.json")
    result = gem("calibrate", "run", "cell.yaml", "new.yaml", "--thickness", 0.003, cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    found = load_cell(tmp_path / "new.yaml")
    for part in (lambda it: it.cameras["wrist"], lambda it: it.cameras["external"], lambda it: it.belt):
        assert np.less(apart(part(true).pose.matrix, part(found).pose.matrix), (2, 0.3)).all()
    assert "# The rest is in the belt frame" in (tmp_path / "new.yaml").read_text()
    assert "exists already" in gem("calibrate", "run", "cell.yaml", "new.yaml", cwd=tmp_path).stderr


@pytest.mark.parametrize(
    ("chosen", "square", "cause"),
    [
        (slice(12), 0.038, "run it on"),
        (slice(None), 0.035, "35 mm wide"),
        (slice(10, None), 0.038, "5 poses"),
    ],
)
def test_views_that_cannot_give_the_answer_are_refused(cell, taken, chosen, square, cause):
    with pytest.raises(GemError, match=cause):
        calibrate(cell, taken[1][chosen], square, 0.003)


def test_the_printed_page_has_the_board_at_its_size(tmp_path):
    board.write(tmp_path / "board.pdf")
    assert b"/MediaBox [ 0 0 841.8" in (tmp_path / "board.pdf").read_bytes()  # A4 is 841.9 points long.


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_poses_are_replaced_however_they_were_typed(tmp_path, cell, cell_text, encoding):
    typed = cell_text.replace(
        "{xyz: [0.45, 0, 0], rpy: [0, 0, -1.5708]}",
        "\n    rpy: [0, 0, -1.57]\n    xyz:\n    - 0.45\n    - 0\n    - 0  # Level.",
    )
    (tmp_path / "cell.yaml").write_bytes(typed.replace("\n", "\r\n").encode(encoding))
    belt = transform((0.46, 0, 0.01), (0, 0.01, -1.5))
    write_poses(tmp_path / "cell.yaml", tmp_path / "new.yaml", {}, belt)
    found = load_cell(tmp_path / "new.yaml")
    np.testing.assert_allclose(found.belt.pose.matrix, belt, atol=1e-5)
    assert found.model_copy(update={"belt": cell.belt}) == cell


def calib_file(path, kind, child, matrix, effector="panda_link8"):
    parameters = {
        "name": "x",
        "calibration_type": kind,
        "robot_base_frame": "panda_link0",
        "robot_effector_frame": effector,
    }
    pose = {
        "translation": dict(zip("xyz", matrix[:3, 3].tolist(), strict=True)),
        "rotation": dict(zip("xyzw", Rotation.from_matrix(matrix[:3, :3]).as_quat().tolist(), strict=True)),
    }
    path.write_text(
        yaml.safe_dump({"parameters": parameters | {"tracking_base_frame": child}, "transform": pose})
    )
    return path


LINK_TO_COLOR = transform((0, 0.015, 0), (-np.pi / 2, 0, -np.pi / 2))


def test_both_kinds_of_easy_handeye2_file_give_the_cells_poses(tmp_path, cell):
    wrist, external = (cell.cameras[name].pose.matrix for name in ("wrist", "external"))
    path = calib_file(
        tmp_path / "a.calib", "eye_in_hand", "wrist_color_optical_frame", cell.gripper.tool.matrix @ wrist
    )
    np.testing.assert_allclose(imported_pose(cell, "wrist", path, None, None), wrist, atol=1e-9)
    with pytest.raises(GemError, match="eye_in_hand, but"):
        imported_pose(cell, "external", path, None, None)
    path = calib_file(path, "eye_in_hand", "wrist_color_optical_frame", wrist, "my_tcp")
    with pytest.raises(GemError, match="--parent"):
        imported_pose(cell, "wrist", path, None, None)
    np.testing.assert_allclose(imported_pose(cell, "wrist", path, "tool", None), wrist, atol=1e-9)

    path = calib_file(path, "eye_on_base", "external_link", external @ np.linalg.inv(LINK_TO_COLOR))
    with pytest.raises(GemError, match="--to-color"):
        imported_pose(cell, "external", path, None, None)
    to_color = (0, 0.015, 0, -0.5, 0.5, -0.5, 0.5)
    np.testing.assert_allclose(imported_pose(cell, "external", path, None, to_color), external, atol=1e-9)


@pytest.fixture(scope="module")
def scene(cell):
    world = World(
        cell, Scenario(belt_speed=0), draw_episode(3, cell, Scenario(belt_speed=0))[0], standing_at(cell)
    )
    world.add(Placed(random_item(np.random.default_rng(1), name="brick"), cell.ready[0], cell.ready[1], 0.3))
    world.step()
    return Cameras(world).capture(), world.joints()


def test_a_cell_with_the_usual_errors_passes_the_camera_checks(cell, scene):
    assert [finding.level for finding in check_cameras(cell, *scene)] == [Level.OK] * 3


@pytest.mark.parametrize("name", ["wrist", "external"])
@pytest.mark.parametrize("mistake", ["inverted", "link frame", "tilted", "shifted"])
def test_a_wrong_calibration_fails_the_camera_checks(cell, scene, name, mistake):
    pose = cell.cameras[name].pose.matrix
    wrong = {
        "inverted": np.linalg.inv(pose),
        "link frame": pose @ np.linalg.inv(LINK_TO_COLOR),
        "tilted": pose @ transform((0, 0, 0), (0.04, 0, 0)),
        "shifted": transform((0.05, 0.05, 0), (0, 0, 0)) @ pose,
    }
    assert Level.ERROR in [
        finding.level for finding in check_cameras(moved(cell, {name: wrong[mistake]}), *scene)
    ]


def test_two_real_cameras_that_disagree_fail(cell):
    folder, frames, poses = shared("rgbd/two-cameras"), [], {}
    for index, name in enumerate(cell.cameras):
        files = (f"input-{index}.color.png", f"input-{index}.depth.png", f"camera-{index}.intrinsics.txt")
        frames.append(replace(load_frame(*(folder / file for file in files), 1e-4), camera=name))
        poses[name] = np.loadtxt(folder / f"camera-{index}.pose.txt")
    both_fixed = cell.model_copy(update={"cameras": dict.fromkeys(poses, cell.cameras["external"])})
    tote = moved(both_fixed, poses, transform((0.95, 0.19, -0.2), (0, 0, 0)))
    tote = tote.model_copy(update={"view": Box(lower=(-0.4, -0.3, -0.1), upper=(0.4, 0.3, 0.3))})
    finding = check_cameras(tote, frames, standing_at(cell))[-1]
    assert (finding.level, "see objects" in finding.text) == (Level.ERROR, True)


def test_segment_finds_an_object_and_a_grasp_across_it(tmp_path, cell):
    scenario, item = Scenario(belt_speed=0), random_item(np.random.default_rng(1), name="bar")
    world = World(cell, scenario, draw_episode(3, cell, scenario)[0], standing_at(cell))
    world.add(Placed(item, cell.ready[0], cell.ready[1], 0.3))
    world.step()
    frame = Cameras(world).capture()[0]
    Image.fromarray(frame.color).save(tmp_path / "color.png")
    Image.fromarray(frame.depth).save(tmp_path / "depth.png")
    np.savetxt(tmp_path / "k.txt", frame.intrinsics.matrix, newline="\r\n", delimiter=",")
    words = ("segment", "color.png", "--depth", "depth.png", "--info", "k.txt", "--output", "out.png")
    result = gem_here(*words, cwd=tmp_path)
    openings = [int(line.split()[-3]) for line in result.stdout.splitlines() if line.startswith("grasp")]
    assert openings, result.stdout + result.stderr
    assert 10 < openings[0] - 1000 * np.ptp(item.solids[0][:, 1]) < 45
    assert (np.array(Image.open(tmp_path / "out.png")) == (255, 40, 40)).all(axis=2).sum() > 50
    assert "--depth-scale" in gem_here(*words, "--depth-scale", 1, cwd=tmp_path).stderr
