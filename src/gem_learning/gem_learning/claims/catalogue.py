"""Every experiment by name, in the order that `gem reproduce all` takes them."""

from collections.abc import Callable

from gem_learning.claims import ambiguity, comparisons, mask_precision, recital
from gem_learning.claims.lab import Lab
from gem_learning.claims.table import Table

EXPERIMENTS: dict[str, Callable[[Lab], Table]] = {
    "annealing": comparisons.ANNEALING,
    "decomposition": comparisons.DECOMPOSITION,
    "dp3": comparisons.DP3,
    "memory": comparisons.MEMORY,
    "heads": comparisons.HEADS,
    "images": comparisons.IMAGES,
    "baselines": comparisons.BASELINES,
    "recital": recital.run,
    "ambiguity": ambiguity.run,
    "mask-ap": mask_precision.run,
    "speeds": comparisons.SPEEDS,
    "backgrounds": comparisons.BACKGROUNDS,
    "motion": comparisons.MOTION,
    "objects": comparisons.OBJECTS,
    "arms": comparisons.ARMS,
}
