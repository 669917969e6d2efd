"""A user's own policy in the network's place. docs/research.md has an example."""

import pkgutil
import sys
from pathlib import Path

import numpy as np

from gem_core.advice import Advice, Adviser, Observation
from gem_core.cell import Cell
from gem_core.errors import GemError


def load(name: str, cell: Cell) -> Adviser:
    """A new adviser from `module:maker`. The module may be in the working folder."""
    if (here := str(Path.cwd())) not in sys.path:
        sys.path.append(here)
    try:
        maker = pkgutil.resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise GemError(f"policy {name}: {error}; name it as module:class") from error
    if not callable(maker):
        raise GemError(f"policy {name}: not a class or a function; name it as module:class")
    adviser = maker(cell)

    def checked(seen: Observation) -> Advice | None:
        if (advice := adviser(seen)) is None:
            return None
        steps = np.shape(advice.openings) if isinstance(advice, Advice) else ()
        if len(steps) != 1 or not steps[0] or np.shape(advice.poses) != (*steps, 6):
            raise GemError(
                f"policy {name}: it must give None, or an Advice with (steps, 6) poses and (steps,) openings"
            )
        return Advice(np.asarray(advice.poses, float), np.asarray(advice.openings, float), advice.status)

    return checked
