"""`gem keys`, `gem import-bag` and `gem finetune`. Each imports what it needs when it runs."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from gem_cli.options import Bfloat16, Checkpoint, Namespace, ScenarioFile


def keys(namespace: Namespace = "") -> None:
    """Guide the arm from this terminal, beside a teleop graph with device:=joy."""
    from gem_cli.up import need_ros

    need_ros()
    from gem_teleop import keys

    keys.run(namespace)


def import_bag(
    bags: Annotated[list[Path], Argument(exists=True, help="Bags, or folders of bags.")],
    cell: Annotated[str, Option(help="The cell that they were recorded in.")],
    output: Annotated[Path, Option(file_okay=False, help="The dataset to add to.")] = Path("runs/taught"),
    skill: Annotated[str | None, Option(help="What was shown. Default: the recorded job's skill.")] = None,
    namespace: Namespace = "",
    checkpoint: Checkpoint = None,
) -> None:
    """Turn teleoperated recordings into demonstrations, with a picture of each one's labels."""
    from gem_cli.up import need_ros
    from gem_core.cell import load_cell
    from gem_policy import checkpoint as checkpoints

    need_ros()
    from gem_teleop.importer import import_bags

    network = checkpoints.load(checkpoint or checkpoints.SHIPPED)
    for line in import_bags(bags, output, load_cell(cell), network, skill, namespace):
        print(line, flush=True)


def finetune(
    taught: Annotated[list[Path], Argument(help="Folders from `gem import-bag`.")],
    cell: Annotated[str, Option(help="The cell that they were recorded in.")],
    output: Annotated[Path, Option(dir_okay=False, help="The checkpoint to write.")] = Path(
        "runs/tuned.safetensors"
    ),
    checkpoint: Checkpoint = None,
    rehearsal: Annotated[int, Option(min=1, help="Simulated demonstrations to mix in.")] = 420,
    steps: Annotated[int, Option(min=1)] = 900,
    learning_rate: float = 2.5e-4,
    bfloat16: Bfloat16 = False,
    episodes: Annotated[int, Option(min=0, help="Of each skill, before and after.")] = 20,
    scenario: ScenarioFile = None,
    skill: Annotated[str, Option(help="The skill to try in the scenario.")] = "pick",
) -> None:
    """Train on taught demonstrations, mixed with simulated ones. Run it again to go on after a stop."""
    from gem_cli import finetuning
    from gem_cli.job import Job

    job = Job.checked(skill, cell, checkpoint, scenario=scenario)
    finetuning.run(taught, job, output, rehearsal, steps, learning_rate, bfloat16, episodes)
