"""`gem bench`."""

import json
import tempfile
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import numpy as np

from gem_cli import bench_commands, up
from gem_core.errors import UnknownChoiceError, need
from gem_core.tensor_file import write_atomically
from gem_learning import scaling, timing
from gem_policy import checkpoint

PEERS = (
    ("fusion", "fusion_open3d", "Open3D"),
    ("policy", "policy_dp3", "Simple DP3 on the same runtime"),
    ("policy", "policy_dp3_torch", "Simple DP3 in torch"),
)


def run(names: Sequence[str], weights: Path | None, repeats: int, path: Path | None) -> None:
    """Print the timings of these suites, and write them as JSON if a file is named."""
    network = checkpoint.load(weights or checkpoint.SHIPPED)
    suites: dict[str, Callable[[Path], Iterable[bench_commands.Row]]] = {
        "stages": lambda _: ((*row, None) for row in timing.measure(network, repeats).items()),
        "sizes": lambda _: ((*row, None) for row in scaling.measure(network, repeats)),
        "commands": lambda folder: bench_commands.starts(folder, weights),
        "graph": lambda folder: bench_commands.graphs(folder, weights, repeats),
        "data": bench_commands.datasets,
        "bags": bench_commands.bags,
    }
    for name in (names := list(suites) if "all" in names else names):
        if name not in suites:
            raise UnknownChoiceError("suite", name, [*suites, "all"])
        if name in ("stages", "sizes"):
            need("open3d", "bench")
        if name in ("graph", "bags"):
            up.need_ros()

    times: dict[str, dict[str, float]] = {}
    print(f"{'':48}{'p50 ms':>11}{'p99 ms':>11}{'peak MB':>9}")
    for suite in names:
        with tempfile.TemporaryDirectory() as folder:
            for name, seconds, megabytes in suites[suite](Path(folder)):
                median, most = (1000 * np.percentile(seconds, (50, 99))).round(4).tolist()
                times[name] = {"p50_ms": median, "p99_ms": most} | (
                    {"peak_mb": megabytes} if megabytes else {}
                )
                print(f"{name:48}{median:11.2f}{most:11.2f}{megabytes or '':>9}", flush=True)
                if path:
                    write_atomically(path, (json.dumps(times, indent=1) + "\n").encode())
    for ours, theirs, title in PEERS if "stages" in names else ():
        print(f"{ours} is {times[theirs]['p50_ms'] / times[ours]['p50_ms']:.1f} times as fast as {title}")
