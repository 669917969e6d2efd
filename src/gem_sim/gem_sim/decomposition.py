"""A mesh as convex solids for collision. The result is cached, because it takes seconds."""

import hashlib

import coacd
import numpy as np
import platformdirs
import safetensors.numpy
from scipy.spatial import ConvexHull, QhullError

from gem_core.tensor_file import write_atomically
from gem_core.values import Array
from gem_sim.solids import Shape

SETTINGS = {
    "threshold": 0.05,
    "max_convex_hull": 24,
    "mcts_nodes": 8,
    "mcts_iterations": 30,
    "mcts_max_depth": 2,
}
NEARLY_CONVEX = 0.96  # A closed mesh that fills this share of its hull is taken as its hull.
CORNERS = 300


def decompose(vertices: Array, faces: Array, closed: bool) -> Shape:
    """Convex solids that together have the mesh's shape, hollows included."""
    key = hashlib.sha256(vertices.tobytes() + faces.tobytes() + repr(SETTINGS).encode()).hexdigest()
    path = platformdirs.user_cache_path("gem") / "convex" / f"{key}.safetensors"
    if not path.exists():
        solids = {f"{index:03d}": solid for index, solid in enumerate(_compute(vertices, faces, closed))}
        write_atomically(path, safetensors.numpy.save(solids))
    return [solid for _, solid in sorted(safetensors.numpy.load_file(path).items())]


def _compute(vertices: Array, faces: Array, closed: bool) -> Shape:
    if closed and abs(np.linalg.det(vertices[faces]).sum()) / 6 > NEARLY_CONVEX * ConvexHull(vertices).volume:
        return [_simplified(vertices)]
    coacd.set_log_level("off")
    parts = coacd.run_coacd(coacd.Mesh(vertices, faces), seed=0, **SETTINGS)
    return [_simplified(part) for part, _ in parts if _has_volume(part)]


def _has_volume(vertices: Array) -> bool:
    try:
        return bool(ConvexHull(vertices).volume > 1e-10)
    except QhullError:
        return False


def _simplified(vertices: Array) -> Array:
    """The outermost vertices in evenly spread directions."""
    heights = np.linspace(-1, 1, CORNERS)
    angles, radii = np.pi * (3 - np.sqrt(5)) * np.arange(CORNERS), np.sqrt(1 - heights**2)
    directions = np.column_stack([radii * np.cos(angles), radii * np.sin(angles), heights])
    return vertices[np.unique(np.argmax(vertices / np.ptp(vertices, axis=0) @ directions.T, axis=0))]
