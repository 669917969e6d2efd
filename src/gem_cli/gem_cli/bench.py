"""`gem bench`."""

import json
from importlib.util import find_spec
from pathlib import Path

from gem_core.errors import GemError
from gem_core.tensor_file import write_atomically
from gem_learning import timing
from gem_policy import checkpoint


def run(weights: Path | None, repeats: int, path: Path | None) -> None:
    """Print the timings, and write them as JSON if a file is named."""
    if not find_spec("open3d"):
        raise GemError("the benchmark compares against Open3D; install it with: pip install open3d")
    times = timing.measure(checkpoint.load(weights or checkpoint.SHIPPED), repeats)
    print(f"{'':16}{'p50 ms':>9}{'p99 ms':>9}")
    for name, figures in times.items():
        print(f"{name:16}{figures['p50_ms']:9.3f}{figures['p99_ms']:9.3f}")
    ratio = times["fusion_open3d"]["p50_ms"] / times["fusion"]["p50_ms"]
    print(f"fusion is {ratio:.1f} times as fast as Open3D")
    if path:
        write_atomically(path, (json.dumps(times, indent=1) + "\n").encode())
