"""The suites of `gem bench` that time whole commands and graphs, each as a process of its own."""

import json
import shutil
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import psutil

from gem_cli import up
from gem_core.cell import load_cell
from gem_core.errors import GemError
from gem_core.graph import Node, sim_graph

Row = tuple[str, list[float], int | None]  # A name, the seconds of each repeat, and the peak megabytes.
GEM = (sys.executable, "-m", "gem_cli")
REPEATS = 3


def _timed(folder: Path, *words: object) -> tuple[list[float], int]:
    """Memory is the process's own, without the files that it has mapped."""
    with tempfile.TemporaryFile("w+") as said:
        began, peak = time.perf_counter(), 0
        child = psutil.Popen([*GEM, *map(str, words)], cwd=folder, stdout=said, stderr=said)
        while child.poll() is None:
            memory = child.memory_info()
            peak = max(peak, memory.rss - memory.shared)
            time.sleep(0.01)
        if child.returncode:
            said.seek(0)
            raise GemError(f"`gem {words[0]}` failed: {said.read()[-500:]}")
    return [time.perf_counter() - began], peak >> 20


def starts(folder: Path, weights: Path | None) -> Iterator[Row]:
    """The commands that a new user tries first. An untimed run fills the caches."""
    given = ("--checkpoint", weights.resolve()) if weights else ()
    commands = {
        "help": ("--help",),
        "demo/1_object": ("demo", "--count", 1, *given),
        "eval/1_episode": ("eval", "--episodes", 1, *given),
        "eval/10_episodes": ("eval", "--episodes", 10, "--workers", 1, *given),
    }
    for name, words in commands.items():
        _, *runs = (_timed(folder, *words) for _ in range(1 + REPEATS))
        yield name, [seconds for (seconds,), _ in runs], max(peak for _, peak in runs)


def graphs(folder: Path, weights: Path | None, repeats: int) -> Iterator[Row]:
    """The default simulated graph as fast as it goes, and then the stack on the real clock."""
    results = folder / "results.json"
    given = {"results": str(results), "count": str(max(repeats // 20, 1))}
    given |= {"checkpoint": str(weights)} if weights else {}
    words = [f"{name}:={value}" for name, value in (given | {"real_time_factor": "0"}).items()]
    _timed(Path(), "up", "sim", *words, "count:=1")  # Fills the caches.
    began = time.time()
    _timed(Path(), "up", "sim", *words)
    clocks = json.loads(results.read_bytes())["clocks"]
    yield "graph/start_to_ready", [clocks["began"] - began], None
    yield "graph/simulated_second", [clocks["real_seconds"] / clocks["simulated_seconds"]], None

    graph = sim_graph(given)
    *stack, bridge = (replace(it, parameters=it.parameters | {"use_sim_time": False}) for it in graph.nodes)
    up.run(replace(graph, nodes=(*stack, Node("stopwatch", "stopwatch", bridge.parameters))))
    for name, seconds in json.loads(results.read_bytes()).items():
        yield f"graph/{name}", seconds, None


def datasets(folder: Path) -> Iterator[Row]:
    """Demonstrations and 100 steps of training, each on one core. The 8,000 are ten copies of the 800."""
    for count in (10, 80, 800):
        making = "generate", count, "--episodes", count, "--workers", 1
        yield f"generate/{count}_demonstrations", *_timed(folder, *making)
    copies = [shutil.copytree(folder / "800", folder / f"copy{index}") for index in range(10)]
    for count, data in ((10, [folder / "10"]), (800, [folder / "800"]), (8000, copies)):
        words = "train", *data, "--steps", 100, "--threads", 1, "--device", "cpu"
        yield f"train/{count}_demonstrations", *_timed(folder, *words, "--output", f"{count}.safetensors")


def bags(folder: Path) -> Iterator[Row]:
    """Importing a bag of one minute and one of ten, which takes 11 GB of the temporary folder."""
    from gem_teleop import sample_bag

    for minutes in (1, 10):
        bag = sample_bag.write(folder, load_cell(), 60 * minutes)
        yield f"import_bag/{minutes}_minutes", *_timed(folder, "import-bag", bag, "--cell", "panda")
        shutil.rmtree(bag)
