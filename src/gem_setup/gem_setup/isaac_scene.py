"""A cell as files that Isaac Sim's own Python can read, with none of GEM's dependencies."""

import json
import shutil
from pathlib import Path

import numpy as np

from gem_core.cell import Cell
from gem_core.isaac import FINGERS, in_isaac
from gem_setup.model import TOOL, robot_model

SCRIPT = Path(__file__).parent / "data" / "conveyor_cell.py"
DEGREES_ACROSS = {"wrist": 80, "fixed": 87}
OPTICAL_TO_USD = np.diag([1.0, -1, -1, 1])  # A USD camera looks along -z, with y up.


def export(cell: Cell, folder: Path) -> Path:
    """Write robot.urdf, cell.json and the script, and give the script's path. The world is the belt frame."""
    cell, to_belt = in_isaac(cell), np.linalg.inv(cell.belt.pose.matrix)
    assert cell.hardware
    cameras = {
        name: {
            "link": TOOL if camera.mount == "wrist" else None,
            "pose": (
                (np.eye(4) if camera.mount == "wrist" else to_belt) @ camera.pose.matrix @ OPTICAL_TO_USD
            ).tolist(),
            "size": camera.mode[:2],
            "degrees_across": DEGREES_ACROSS[camera.mount],
            "topics": {"rgb": camera.color_topic, "depth": camera.depth_topic, "info": camera.info_topic},
        }
        for name, camera in cell.cameras.items()
    }
    chain, gripper = cell.arm.chain, cell.gripper
    scene = {
        "joints": {
            name: {"home": home, "effort": effort}
            for name, home, effort in zip(chain.names, cell.arm.home, chain.effort.tolist(), strict=True)
        },
        "fingers": {name: {"home": gripper.stroke / 2, "effort": gripper.force} for name in FINGERS},
        "topics": {"states": cell.hardware.arm.state_topic, "commands": cell.hardware.arm.command_topic},
        "cameras": cameras,
        "belt": {
            "width": cell.belt.width,
            "start": cell.view.lower[0] - 0.3,
            "end": cell.view.upper[0] + 0.3,
        },
    }
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "robot.urdf").write_text(robot_model(cell, mimic=False))
    (folder / "cell.json").write_text(json.dumps(scene, indent=1))
    return Path(shutil.copy(SCRIPT, folder))
