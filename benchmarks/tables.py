"""The success tables of docs/results.md, from the files that run.sh writes."""

import json
from pathlib import Path

from gem_core.values import SKILLS
from gem_learning.claims.comparisons import ARMS, BACKGROUNDS, MOTION, OBJECTS, SPEEDS

RESULTS = Path(__file__).parent / "results"
# A row's name in run.sh, its title, and the paper's figures.
ROWS = (
    ("0.05", "Seen, 0.05 m/s", SPEEDS.paper("0.05 m/s")),
    ("0.1", "Seen, 0.1 m/s", SPEEDS.paper("0.1 m/s")),
    ("0.25", "Seen, 0.25 m/s", SPEEDS.paper("0.25 m/s")),
    ("0.5", "Seen, 0.5 m/s", SPEEDS.paper("0.5 m/s")),
    ("0.6", "Seen, 0.6 m/s", ()),
    ("0.7", "Seen, 0.7 m/s", ()),
    ("scans", "20 scans, unseen appearance", (0.86, 0.96, 0.90, None)),
    ("containers", "Scans into scanned containers", ()),
    ("shapes", "Held-out shapes", OBJECTS.paper("Held out")),
    ("appearance", "Unseen appearance", BACKGROUNDS.paper("Unseen")),
    ("unseen", "Held-out shapes and appearance", (None, None, None, 0.83)),
    ("s-curve", "S-curve", MOTION.paper("S-curve")),
    ("random", "Random curves", MOTION.paper("Random curves")),
    ("ur10e", "UR10e", ARMS.paper("UR10e")),
    ("piper", "Piper", ()),
    ("arx5", "ARX5", ()),
    ("angle", "By an angle of 70°", ()),
    ("reversed", "Belt reversed", ()),
    ("speed-change", "Speed changes", ()),
    ("stop-start", "Stop and start", ()),
    ("0.1-no-tracking", "No tracking action", ()),
    ("0.1-ros", "Through the ROS 2 graph", ()),
)


def _figure(path: Path, paper: float | None) -> str:
    if not path.exists():
        return ""
    result = json.loads(path.read_text())
    text = "{:.2f} ({:.2f}-{:.2f})".format(result["successes"] / result["episodes"], *result["interval"])
    return text if paper is None else f"{text} [{paper:.2f}]"


def table(expert: bool) -> str:
    """In Markdown. Rows with no file are left out."""
    lines = ["| | Pick | Put | Rotate | Insert |", "|---|---|---|---|---|"]
    for name, title, paper in ROWS:
        paths = [RESULTS / f"{skill}-{name}{'-expert' * expert}.json" for skill in SKILLS]
        if any(figures := list(map(_figure, paths, paper if paper and not expert else [None] * 4))):
            lines.append(f"| {' | '.join([title, *figures])} |")
    return "\n".join(lines)


if __name__ == "__main__":
    print(table(False), table(True), sep="\n\n")
