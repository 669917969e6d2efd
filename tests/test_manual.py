"""The commands of the manual, as they stand there, run in one folder with their sizes cut down."""

import re
import shlex
from contextlib import chdir
from pathlib import Path

import numpy as np
import pytest
import typer

pytest.importorskip("gem_msgs", reason="needs ROS 2 and gem_msgs; run `make setup`")
from PIL import Image
from test_calibration import calib_file
from test_simulator import block, empty_world

from gem_cli import up
from gem_cli.main import app
from gem_sim.cameras import Cameras
from gem_sim.scenario import Scenario
from gem_teleop import sample_bag

ROOT = Path(__file__).parents[1]
GEM = typer.main.get_command(app)
# Training comes first, since other pages use its demonstrations.
PAGES = [
    ROOT / "README.md",
    *sorted(ROOT.glob("docs/*.md"), key=lambda page: (page.stem != "training", page)),
]
SMALL = {  # The last of a repeated option counts.
    "demo": "--count 1 --belt-speed 0.25",
    "eval": "--episodes 1 --workers 1",
    "generate": "--episodes 4 --workers 1",
    "train": "--steps 1 --batch 4",
    "finetune": "--rehearsal 4 --steps 1 --episodes 0",
}
# These need a device, a download, a terminal or minutes. Their words are checked, and other tests run them.
ONLY_PARSED = r"reproduce|bench|keys|doctor|calibrate run|--ray|facebook/|\.bag|mine:|--episodes 10000"
NOT_OURS = r"make |pip |rosdep |ros2 (bag|service|action)|python3? -m |\. |/path/to/|SCANS=|DIR/|scripts/"


def commands(page):
    text = re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)
    shown = re.findall(
        r"^ {4,}([\w./].*)|`((?:gem|ros2 launch) [^`]*(?:--\w+ |:=)[^`]+)`", text, re.MULTILINE
    )
    lines = (part for block, inline in shown for part in (block or inline).split(" && "))
    return [
        line for line in lines if not re.match(NOT_OURS, line) and "RGB-D" not in line and "─" not in line
    ]


@pytest.fixture(scope="module")
def home(tmp_path_factory, cell, cell_text):
    """With the files that the manual expects a user to bring."""
    home = tmp_path_factory.mktemp("home")
    for name in ("cell.yaml", "my_cell.yaml"):
        (home / name).write_text(cell_text)
    calibrations = home / ".ros2/easy_handeye2/calibrations"
    calibrations.mkdir(parents=True)
    pose = cell.gripper.tool.matrix @ cell.cameras["wrist"].pose.matrix
    calib_file(calibrations / "wrist.calib", "eye_in_hand", "wrist_color_optical_frame", pose)
    world = empty_world(cell, Scenario())
    world.add(block(-0.5))
    frame = Cameras(world).capture()[0]
    Image.fromarray(frame.color).save(home / "color.png")
    Image.fromarray(frame.depth).save(home / "depth.png")
    (home / "camera_info.yaml").write_text(f"K: {np.ravel(frame.intrinsics.matrix).tolist()}")
    sample_bag.write(home / "runs/bags", cell, 11)
    return home


def parse(command, words):
    with command.make_context("gem", list(words)) as context:
        if hasattr(command, "get_command"):
            parse(command.get_command(context, words[0]), words[1:])


@pytest.mark.parametrize("line", [line for page in PAGES for line in commands(page)])
def test_a_command_of_the_manual(line, home, monkeypatch):
    line = re.sub(r"^torchrun .*--no-python ", "", line).replace("~", str(home))
    line = re.sub(r"^ros2 launch gem_bringup (\w+)\.launch\.py", r"gem up \1", line)
    program, *words = shlex.split(line, comments=True)
    if program == "python":
        script = (ROOT / words[0]).read_text()  # A benchmark, which takes minutes to hours.
        assert all(word in script for word in words if word.startswith("--")) or "parse_known_args" in script
        return
    assert program == "gem"
    monkeypatch.setattr("gem_learning.parallel.join_ray", lambda _: None)
    with chdir(home):
        if words[0] == "up":
            assert up.checked(words[1], [word for word in words[2:] if word != "rviz:=true"]).nodes
        elif re.search(f"{ONLY_PARSED}|DIR", line):
            for word in words:
                if word.endswith(".bag"):
                    Path(word).touch()
            parse(GEM, words)
        else:
            assert not GEM([*words, *SMALL.get(words[0], "").split()], standalone_mode=False)
