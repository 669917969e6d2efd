"""The options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

Skill = Annotated[str, Option(help="pick, put, rotate, insert or canteen.")]
CellName = Annotated[str, Option("--cell", "--arm", help="panda, ur10e, piper, arx5, or a cell file.")]
Checkpoint = Annotated[Path | None, Option(help="The network's weights. Default: the shipped ones.")]
Seed = Annotated[int, Option(min=0, help="The first seed.")]
Workers = Annotated[int | None, Option(min=1, help="Processes to use. Default: one a core.")]
BeltSpeed = Annotated[float | None, Option(help="Metres a second. Default: 0.1.")]
ScenarioFile = Annotated[Path | None, Option(help="A scenario file, in place of the benchmark's defaults.")]
Bfloat16 = Annotated[bool, Option("--bfloat16", help="Faster, where the hardware has it.")]
Device = Annotated[str | None, Option(help="To train on: cpu or cuda. Default: cuda where there is one.")]
Objects = Annotated[str | None, Option(help="seen (default), unseen (held out), or a folder of meshes.")]
Containers = Annotated[str | None, Option(help="For Put: a folder of meshes. Default: procedural ones.")]
Angle = Annotated[float | None, Option(help="For Rotate: degrees to turn by. Default: a goal cloud.")]
Ros = Annotated[bool, Option("--ros", help="Run the ROS 2 node graph, instead of one process.")]
Json = Annotated[Path | None, Option("--json", dir_okay=False, help="Write the results to this file.")]
Namespace = Annotated[str, Option(help="The namespace of the cell's topics.")]


def _join(address: str | None) -> None:
    if address:
        from gem_learning.parallel import join_ray

        join_ray(address)


Ray = Annotated[str | None, Option(callback=_join, help="Work on a Ray cluster: its address, auto or local.")]
