"""`gem bench`."""

import json
from pathlib import Path

from gem_core.errors import need
from gem_core.tensor_file import write_atomically
from gem_learning import timing
from gem_policy import checkpoint


def run(weights: Path | None, repeats: int, path: Path | None) -> None:
    """Print the timings, and write them as JSON if a file is named."""
    need("open3d", "bench")
    times = timing.measure(checkpoint.load(weights or checkpoint.SHIPPED), repeats)
    print(f"{'':16}{'p50 ms':>9}{'p99 ms':>9}")
    for name, figures in times.items():
        print(f"{name:16}{figures['p50_ms']:9.3f}{figures['p99_ms']:9.3f}")
    for ours, theirs, title in (
        ("fusion", "fusion_open3d", "Open3D"),
        ("policy", "policy_dp3", "Simple DP3"),
    ):
        print(f"{ours} is {times[theirs]['p50_ms'] / times[ours]['p50_ms']:.1f} times as fast as {title}")
    if path:
        write_atomically(path, (json.dumps(times, indent=1) + "\n").encode())
