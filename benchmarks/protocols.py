"""Picks through the real graph, against MuJoCo behind each arm's protocol, and through Isaac Sim's topics."""

import argparse
import json
from pathlib import Path

from mock_cell import running

CELLS = ("panda", "ur10e", "piper", "arx5", "isaac")


def picks(name: str, count: int, seed: int, **arguments: object) -> dict[str, object]:
    """Arm the cell, and again after any halt. `name` is a cell, or isaac for the Panda on those topics."""
    arguments |= {"feed": "episodes", "seed": seed, "real_time_factor": 0}
    graph = (
        running("sim", "panda", "", simulator="mock_isaac", **arguments)
        if name == "isaac"
        else running("real", name, "", mock_hardware="true", **arguments)
    )
    with graph as operator:
        operator.arm()
        halts = []
        for done in range(count):
            operator.until(lambda: len(operator.verdicts) > done)  # noqa: B023
            if (task := operator.task.value) and not task.armed:
                halts.append(operator.findings["control"][1].text)
                operator.arm()
        return {
            "objects": count,
            "picked": sum(operator.verdicts[:count]),
            "halts": halts,
            "driver_faults": operator.driver_faults,
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seed", type=int)
    parser.add_argument("json", type=Path, help="Cells that are in this file already are kept.")
    parser.add_argument("--count", type=int, default=20)
    given = parser.parse_args()
    results = json.loads(given.json.read_text()) if given.json.exists() else {}
    for name in CELLS:
        if name not in results:
            results[name] = {"seed": given.seed, **picks(name, given.count, given.seed)}
            given.json.write_text(json.dumps(results, indent=1) + "\n")
        print(name, results[name], flush=True)


if __name__ == "__main__":
    main()
