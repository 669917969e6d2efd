"""Verdicts as a summary line and as JSON."""

import json
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from gem_core.tensor_file import write_atomically
from gem_sim.judge import Verdict


def wilson(successes: int, trials: int, z: float = 1.959964) -> tuple[float, float]:
    """The 95% Wilson interval of a success rate."""
    spread = z * math.sqrt(successes * (trials - successes) / max(trials, 1) + z**2 / 4)
    middle, total = successes + z**2 / 2, trials + z**2
    return max((middle - spread) / total, 0.0), min((middle + spread) / total, 1.0)


def summary(verdicts: Sequence[Verdict]) -> str:
    """The rate, its interval and the failures by kind, and what was left out."""
    successes = sum(verdict.success for verdict in verdicts)
    low, high = wilson(successes, len(verdicts))
    rate = successes / max(len(verdicts), 1)
    text = f"{successes} of {len(verdicts)} succeeded: {rate:.3f} (95% interval {low:.3f} to {high:.3f})"
    failures = Counter(verdict.failure for verdict in verdicts if not verdict.success)
    text += "".join(f"; {kind} {count}" for kind, count in failures.most_common())
    if wrong := sum(len(verdict.wrong) for verdict in verdicts):
        text += f"; wrong items {wrong}, {wrong / (wrong + successes):.4f} of what went to the bin"
    left_out = Counter(name for verdict in verdicts for name in verdict.left_out)
    if left_out:
        text += "; left out: "
        text += ", ".join(f"{name} x{count}" for name, count in left_out.most_common())
    return text


def write_json(path: Path, verdicts: Sequence[Verdict], settings: dict[str, object]) -> None:
    """Write the totals, the `settings` of the run and every verdict."""
    successes = sum(verdict.success for verdict in verdicts)
    totals = {"episodes": len(verdicts), "successes": successes, "interval": wilson(successes, len(verdicts))}
    if settings.get("skill") == "canteen":
        totals["wrong_items"] = sum(len(verdict.wrong) for verdict in verdicts)
    report = totals | settings | {"runs": [asdict(verdict) for verdict in verdicts]}
    write_atomically(path, (json.dumps(report, indent=1) + "\n").encode())


def read_json(path: Path) -> list[Verdict]:
    """The verdicts in a file from `write_json`."""
    return [Verdict(**run) for run in json.loads(path.read_bytes())["runs"]]
