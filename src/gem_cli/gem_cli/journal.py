"""The verdicts of an evaluation that is not finished, so that it can go on after a stop."""

import json
import time
from pathlib import Path

from gem_core.errors import GemError
from gem_sim import report
from gem_sim.judge import Verdict

SAVE_EVERY = 10.0  # Seconds.


class Journal:
    """Lies beside the results file. `known` are the verdicts that it held at the start."""

    def __init__(self, results: Path, settings: dict[str, object]) -> None:
        self.path = results.with_name(f"{results.name}.unfinished")
        self._settings, self._saved = settings, time.monotonic()
        self.known = report.read_json(self.path) if self.path.exists() else []
        if self.known and not settings.items() <= json.loads(self.path.read_bytes()).items():
            raise GemError(f"{self.path} is from a run with other settings; remove it or name another file")

    def keep(self, verdicts: list[Verdict]) -> None:
        """Write these now and then."""
        if time.monotonic() - self._saved > SAVE_EVERY and len(verdicts) > len(self.known):
            report.write_json(self.path, verdicts, self._settings)
            self._saved = time.monotonic()
