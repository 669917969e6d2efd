"""The `gem` command. Each subcommand imports what it needs when it runs, so that `--help` is quick."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

from gem_cli import commissioning, reproduction, teaching
from gem_cli.options import (
    Angle,
    BeltSpeed,
    Bfloat16,
    CellName,
    Checkpoint,
    Containers,
    Device,
    Json,
    Objects,
    Ray,
    Ros,
    ScenarioFile,
    Seed,
    Skill,
    Workers,
)
from gem_core.errors import GemError

app = typer.Typer(
    help="GEM: a robot arm that works on objects as they ride a conveyor.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


@app.command()
def demo(
    skill: Skill = "pick",
    count: Annotated[int, Option(min=1, help="How many objects to send.")] = 6,
    seed: Seed = 0,
    belt_speed: BeltSpeed = None,
    cell: CellName = "panda",
    objects: Objects = None,
    containers: Containers = None,
    angle: Angle = None,
    checkpoint: Checkpoint = None,
    video: Annotated[Path, Option(dir_okay=False, help="The MP4 file to write.")] = Path("runs/demo.mp4"),
    view: Annotated[bool, Option("--view", help="Also show the run in a window.")] = False,
    ros: Ros = False,
) -> None:
    """Work on a stream of objects on a simulated belt, and film it."""
    from gem_cli import demo
    from gem_cli.job import Job

    if ros and view:
        raise GemError("--view works in one process only; leave out --ros")
    job = Job.checked(
        skill, cell, checkpoint, belt_speed=belt_speed, objects=objects, containers=containers, angle=angle
    )
    if ros:
        job.run_graph(seed=seed, count=count, video=video)
    else:
        demo.run(job, seed, count, video, view)


@app.command("eval")
def evaluate(
    skill: Skill = "pick",
    episodes: Annotated[int, Option(min=1, help="In the canteen, spoons.")] = 100,
    seed: Seed = 0,
    belt_speed: BeltSpeed = None,
    motion: Annotated[
        str | None, Option(help="linear (default), s-curve, random, speed-change or stop-start.")
    ] = None,
    cell: CellName = "panda",
    objects: Objects = None,
    containers: Containers = None,
    angle: Angle = None,
    checkpoint: Checkpoint = None,
    appearance: Annotated[
        str | None, Option(help="seen or unseen. Default: seen with seen objects only.")
    ] = None,
    ideal: Annotated[bool, Option("--ideal", help="No depth noise, calibration error or delay.")] = False,
    depth_lumps: Annotated[float | None, Option(help="Add smooth depth errors of this size at 1 m.")] = None,
    scenario: ScenarioFile = None,
    expert: Annotated[bool, Option("--expert", help="Score the expert, which reads the true state.")] = False,
    tracking: Annotated[bool, Option(help="Add the tracking action to the interaction actions.")] = True,
    policy: Annotated[
        str | None, Option(help="Your own policy, as module:class. The mask stays GEM's.")
    ] = None,
    ros: Ros = False,
    workers: Workers = None,
    ray: Ray = None,
    json: Json = None,
    report: Annotated[
        Path | None,
        Option(file_okay=False, help="A folder for an HTML report, with a video of each failure."),
    ] = None,
) -> None:
    """Measure a skill's success rate under the benchmark rules. With --json, it goes on after a stop."""
    from gem_cli import evaluation
    from gem_cli.job import Job

    if ros and (expert or policy or report or not tracking):
        raise GemError("--expert, --policy, --report and --no-tracking do not go with --ros")
    if expert and policy:
        raise GemError("give --expert or --policy, not both")
    if report and skill == "canteen":
        raise GemError("--report films single episodes; film the canteen with `gem demo --skill canteen`")
    job = Job.checked(
        skill,
        cell,
        checkpoint,
        expert,
        scenario,
        belt_speed=belt_speed,
        motion=motion,
        objects=objects,
        containers=containers,
        angle=angle,
        appearance=appearance,
        ideal=ideal or None,
        depth_lumps=depth_lumps,
    )
    evaluation.run(job, range(seed, seed + episodes), tracking, policy, ros, workers, json, report)


@app.command()
def generate(
    folder: Annotated[Path, Argument(file_okay=False, help="Where to keep the demonstrations.")],
    skill: Annotated[list[str] | None, Option(help="Default: pick. Repeat it for several in turn.")] = None,
    episodes: Annotated[int, Option(min=1)] = 6000,
    seed: Seed = 0,
    cell: CellName = "panda",
    objects: Objects = None,
    student: Annotated[Path | None, Option(help="A checkpoint that drives while the expert labels.")] = None,
    images: Annotated[
        bool, Option("--images", help="Also keep small images, for networks that see those.")
    ] = False,
    workers: Workers = None,
    ray: Ray = None,
) -> None:
    """Record the expert's demonstrations on a standing belt. Run it again to go on after a stop."""
    from gem_cli import learning

    learning.generate(
        folder,
        skill or ["pick"],
        range(seed, seed + episodes),
        cell,
        objects or "seen",
        student,
        workers,
        images,
    )


@app.command()
def train(
    data: Annotated[list[Path], Argument(help="Folders from `gem generate`.")],
    output: Annotated[Path, Option(dir_okay=False, help="The checkpoint to write.")] = Path(
        "runs/gem.safetensors"
    ),
    preset: Annotated[
        str, Option(help="small, paper, images, or a baseline: dp3, dp, act or convmlp.")
    ] = "small",
    switch: Annotated[
        list[str] | None, Option("--set", help="KEY=VALUE in the network, such as head=flow.")
    ] = None,
    steps: Annotated[int | None, Option(help="Default: 16000, and 10000 for paper.")] = None,
    batch: Annotated[int | None, Option(help="Default: the preset's.")] = None,
    optimiser: Annotated[str | None, Option(help="muon or adamw. Default: the preset's.")] = None,
    learning_rate: Annotated[float | None, Option(help="Default: the preset's.")] = None,
    seed: Seed = 0,
    start_from: Annotated[Path | None, Option(help="A checkpoint to take the first weights from.")] = None,
    pretrained: Annotated[
        str | None, Option(help="For paper: facebook/sonata (non-commercial), or a file.")
    ] = None,
    noise: Annotated[str, Option(help="In the points' colours: annealed, none or constant.")] = "annealed",
    device: Device = None,
    threads: Annotated[int | None, Option(min=1, help="CPU threads. Default: one a core.")] = None,
    bfloat16: Annotated[bool | None, Option(help="Mixed precision. Default: on CUDA only.")] = None,
    cuda_graph: Annotated[bool, Option("--cuda-graph", help="Replay each step as one CUDA graph.")] = False,
) -> None:
    """Train the network. Run it again to go on after a stop."""
    from gem_cli import learning
    from gem_learning.recipes import make_recipe

    recipe = make_recipe(
        preset,
        switch or (),
        data=data,
        steps=steps,
        batch=batch,
        optimiser=optimiser,
        learning_rate=learning_rate,
        seed=seed,
        start_from=start_from,
        pretrained=pretrained,
        noise=noise,
    )
    learning.train(recipe, output, device, threads, bfloat16, cuda_graph)


@app.command()
def train_sorter(
    output: Annotated[Path, Argument(dir_okay=False, help="The canteen checkpoint to write.")],
    start_from: Annotated[
        Path | None, Option(help="Whose actions it takes. Default: the shipped Pick.")
    ] = None,
    cell: CellName = "panda",
    trays: Annotated[int, Option(min=1, help="Simulated trays to learn from.")] = 3000,
    steps: Annotated[int, Option(min=1)] = 9000,
    bfloat16: Bfloat16 = False,
    workers: Workers = None,
) -> None:
    """Train the mask head that tells spoons from other tableware. Run it again to go on after a stop."""
    from gem_cli import learning
    from gem_policy.checkpoint import SHIPPED

    learning.sorter(output, start_from or SHIPPED, cell, trays, steps, bfloat16, workers)


@app.command()
def up(
    graph: Annotated[Literal["sim", "real", "teleop"], Argument(help="The graph to start.")],
    arguments: Annotated[list[str] | None, Argument(help="name:=value, as for ros2 launch.")] = None,
    show_args: Annotated[bool, Option("--show-args", help="List the arguments and stop.")] = False,
) -> None:
    """Start the ROS 2 nodes as child processes, where there is rclpy but no ros2 launch."""
    from gem_cli import up

    if show_args:
        up.show_arguments(graph)
    else:
        up.run(up.checked(graph, arguments or []))


@app.command()
def bench(
    suites: Annotated[
        list[str] | None, Argument(help="stages (default), sizes, commands, graph, data, bags or all.")
    ] = None,
    checkpoint: Checkpoint = None,
    repeats: Annotated[int, Option(min=1)] = 200,
    json: Json = None,
) -> None:
    """Time the stages beside Open3D and Simple DP3, or whole commands and the ROS graph."""
    from gem_cli import bench

    bench.run(suites or ["stages"], checkpoint, repeats, json)


app.command()(reproduction.reproduce)
app.command()(commissioning.segment)
app.command()(commissioning.doctor)
app.command()(commissioning.isaac)
app.command()(teaching.keys)
app.command()(teaching.import_bag)
app.command()(teaching.finetune)
app.add_typer(commissioning.calibrate, name="calibrate")


def main() -> None:
    """Run the command. A problem that is the user's to fix becomes one line and exit status 1."""
    try:
        app()
    except GemError as error:
        sys.exit(f"error: {error}")
    except OSError as error:
        sys.exit(f"error: {error.filename or 'system'}: {error.strerror or error}")
