"""The simulated graph for an hour: each node's memory, and the real time from an image to its tracks."""

import argparse
import json
import time
from pathlib import Path

import numpy as np
from mock_cell import running

from gem_ros import images, topics
from gem_ros.stamps import seconds

NODES = ("perception", "policy", "tracking", "control", "sim_bridge")
SAMPLES = 12


def _megabytes(pid: int) -> float:
    """Its own memory. Shared segments and mapped libraries are touched bit by bit, and are not a leak."""
    fields = dict(line.split(":") for line in Path(f"/proc/{pid}/status").read_text().splitlines()[1:])
    return round(int(fields["RssAnon"].split()[0]) / 1024, 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("json", type=Path)
    parser.add_argument("--minutes", type=float, default=60)
    given = parser.parse_args()
    sent: dict[float, float] = {}
    answered: dict[float, float] = {}
    rows = []
    with running("sim") as operator:
        for camera in operator.cell.cameras.values():
            images.camera_topics(camera)[-1].subscribe(
                operator.node, lambda it: sent.update({seconds(it.header): time.monotonic()})
            )
        topics.TRACKS.subscribe(
            operator.node, lambda it: answered.update({seconds(it.header): time.monotonic()})
        )
        operator.until(lambda: operator.verdicts)
        began, span = time.monotonic(), 60 * given.minutes / SAMPLES
        for sample in range(1, SAMPLES + 1):
            sent.clear()
            answered.clear()
            operator.until(lambda: time.monotonic() > began + sample * span, 2 * span)  # noqa: B023
            delays = [1000 * (answered[stamp] - sent[stamp]) for stamp in sent.keys() & answered.keys()]
            rows.append(
                {
                    "minute": round(sample * span / 60, 1),
                    "simulated_minutes": round(operator.now / 60, 1),
                    "objects": len(operator.verdicts),
                    "picked": sum(operator.verdicts),
                    "p50_ms": round(float(np.median(delays)), 1),
                    "p99_ms": round(float(np.percentile(delays, 99)), 1),
                    "megabytes": {name: _megabytes(operator.pid(name)) for name in NODES},
                }
            )
            given.json.write_text("[\n" + ",\n".join(map(json.dumps, rows)) + "\n]\n")
            print(rows[-1], flush=True)


if __name__ == "__main__":
    main()
