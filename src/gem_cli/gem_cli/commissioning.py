"""`gem segment`, `gem doctor` and `gem calibrate`. Each imports what it needs when it runs."""

from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

from gem_cli.options import CellName, Checkpoint, Namespace
from gem_core.errors import GemError

calibrate = typer.Typer(help="Find the cameras' poses and the belt's.", no_args_is_help=True)

SimTime = Annotated[bool, Option("--sim-time", help="The drivers run on /clock, as mock hardware does.")]
CellFile = Annotated[Path, Argument(exists=True, dir_okay=False, help="The cell file. It is not changed.")]
Output = Annotated[Path, Argument(dir_okay=False, help="The copy to write, with the new poses.")]


def segment(
    frame: Annotated[
        Path,
        Argument(
            exists=True,
            dir_okay=False,
            help="A RealSense recording, an .npz with rgb and depth, or a colour image.",
        ),
    ],
    depth: Annotated[
        Path | None, Option(help="The depth image, aligned to the colour: PNG, TIFF or .npy.")
    ] = None,
    info: Annotated[
        Path | None, Option(help="A CameraInfo as JSON or YAML, or the 3x3 camera matrix.")
    ] = None,
    depth_scale: Annotated[
        float | None, Option(min=0, help="Metres a unit. Default: 0.001 for integers, else 1.")
    ] = None,
    output: Annotated[Path, Option(dir_okay=False, help="The picture to write.")] = Path("runs/segment.png"),
    cell: CellName = "panda",
    checkpoint: Checkpoint = None,
) -> None:
    """Draw the policy's mask and grasps on a saved RGB-D frame, whose largest plane is the belt."""
    import torch

    from gem_core.cell import load_cell
    from gem_policy import checkpoint as checkpoints
    from gem_setup import segment
    from gem_setup.saved_frame import load_frame

    if output.suffix.lower() not in (".png", ".jpg", ".jpeg") or output.resolve() in (
        frame.resolve(),
        depth and depth.resolve(),
    ):
        raise GemError(f"output {output}: name a .png or .jpg file that is not an input")
    torch.set_num_threads(1)
    loaded, picture = load_cell(cell), load_frame(frame, depth, info, depth_scale)
    reading = segment.read_scene(picture, loaded, checkpoints.load(checkpoint or checkpoints.SHIPPED))
    output.parent.mkdir(parents=True, exist_ok=True)
    segment.draw(picture, reading, loaded).save(output)
    print(f"belt: {reading.camera_to_belt[2, 3]:.2f} m away, flat to {1000 * reading.roughness:.1f} mm")
    for x, y, z, _, opening in 1000 * reading.grasps:
        print(f"grasp at ({x:.0f}, {y:.0f}) mm, {z:.0f} mm up, with the fingers {opening:.0f} mm apart")
    print(f"picture: {output}")


def doctor(
    cell: CellName = "panda",
    namespace: Namespace = "",
    sim_time: SimTime = False,
    seconds: Annotated[float, Option(min=2, help="How long to listen.")] = 4.0,
) -> None:
    """Check the running drivers against the cell file, and say what to mend. Nothing is moved."""
    from gem_cli.up import need_ros
    from gem_core.cell import load_cell
    from gem_core.health import Level

    loaded = load_cell(cell)
    need_ros()
    from gem_setup.doctor import examine

    findings = examine(loaded, namespace, sim_time, seconds)
    for finding in findings:
        print(f"{finding.level.name.lower():8}{finding}")
    if failed := sum(finding.level == Level.ERROR for finding in findings):
        raise GemError(f"{failed} of {len(findings)} checks failed")


def isaac(
    folder: Annotated[Path, Argument(file_okay=False, help="Where to write the scene.")],
    cell: CellName = "panda",
) -> None:
    """Write a cell as a scene for Isaac Sim, with the script that builds and runs it."""
    from gem_core.cell import load_cell
    from gem_setup.isaac_scene import export

    print(f"run this with Isaac Sim's python.sh: {export(load_cell(cell), folder)}")


@calibrate.command()
def board(output: Annotated[Path, Argument(dir_okay=False, help="The PDF file to write.")]) -> None:
    """Write the board, to be printed at full size and glued flat."""
    from gem_setup import board

    if output.suffix.lower() != ".pdf":
        raise GemError(f"output {output}: name a .pdf file")
    board.write(output)
    print(f"board: {output}; at full size a square is {1000 * board.SQUARE:g} mm")


@calibrate.command()
def run(
    cell: CellFile,
    output: Output,
    views: Annotated[int, Option(min=6, help="How many to have before solving.")] = 24,
    square: Annotated[float, Option(min=0.01, max=0.2, help="A printed square's side, in metres.")] = 0.038,
    thickness: Annotated[float, Option(min=0, max=0.03, help="The board's, in metres.")] = 0.0,
    namespace: Namespace = "",
    sim_time: SimTime = False,
) -> None:
    """Take views of the board as you move the arm and the belt, and solve. Run it again to go on."""
    import numpy as np

    from gem_cli.up import need_ros
    from gem_core.cell import load_cell
    from gem_setup import calibration, cell_edit
    from gem_setup.views import Views

    cell_edit.check_output(output)
    loaded, path = load_cell(cell), output.with_suffix(".views.json")
    taken = Views.load(path)
    if len(taken.views) < views:
        need_ros()
        from gem_setup.capture import capture

        print(
            f"Move the arm or the belt, and let them stand for a second. Views are kept in {path}.",
            flush=True,
        )
        for view in capture(loaded, namespace, sim_time, taken.views):
            taken.views.append(view)
            taken.save(path)
            print(f"view {len(taken.views)} of {views}: {', '.join(view.cameras)}", flush=True)
            if len(taken.views) == views:
                break
    try:
        found = calibration.calibrate(loaded, taken.views, square, thickness)
    except GemError as error:
        raise GemError(f"{error}. Raise --views to add to {path}, or remove that to begin again") from error
    cell_edit.write_poses(cell, output, found.cameras, found.belt)
    doubt = f"{1000 * found.doubt[0]:.2f} mm and {np.degrees(found.doubt[1]):.3f} degrees"
    print(f"fitted to {found.error:.2f} pixels; the fit's own uncertainty is {doubt}\ncell: {output}")


@calibrate.command("import")
def import_file(
    cell: CellFile,
    output: Output,
    camera: Annotated[str, Argument(help="The camera's name in the cell file.")],
    file: Annotated[Path, Argument(help="A .calib file of easy_handeye2.")],
    parent: Annotated[
        Literal["base", "flange", "tool"] | None,
        Option(help="What the file's robot frame is, if its name is not known."),
    ] = None,
    to_color: Annotated[
        tuple[float, float, float, float, float, float, float] | None,
        Option(metavar="X Y Z QX QY QZ QW", help="From the file's camera frame to the colour optical frame."),
    ] = None,
) -> None:
    """Take one camera's pose from easy_handeye2."""
    from gem_core.cell import load_cell
    from gem_setup import cell_edit, handeye

    cell_edit.write_poses(
        cell, output, {camera: handeye.imported_pose(load_cell(cell), camera, file, parent, to_color)}
    )
    print(f"cell: {output}")
