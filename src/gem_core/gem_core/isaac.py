"""Isaac Sim's topics and conventions, as a cell's hardware. The scene script reads them from here too."""

from gem_core.cell import Cell
from gem_core.hardware import ArmDriver, GripperDriver, Hardware

FINGERS = ("gem_left_finger_joint", "gem_right_finger_joint")


def in_isaac(cell: Cell) -> Cell:
    """The cell as Isaac Sim presents it."""
    hardware = Hardware(
        arm=ArmDriver(
            protocol="isaac", command_topic="isaac_joint_commands", state_topic="isaac_joint_states"
        ),
        gripper=GripperDriver(protocol="with_arm", joint=FINGERS[0], open=cell.gripper.stroke / 2),
    )
    cameras = {
        name: camera.model_copy(
            update={
                "color_topic": f"{name}/rgb",
                "depth_topic": f"{name}/depth",
                "info_topic": f"{name}/camera_info",
                "time_offset": 0.0,
                "pixel_centre": 0.5,
            }
        )
        for name, camera in cell.cameras.items()
    }
    return cell.model_copy(update={"hardware": hardware, "cameras": cameras})
