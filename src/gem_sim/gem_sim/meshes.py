"""A folder of meshes as items."""

from functools import cache
from pathlib import Path
from typing import Annotated

import numpy as np
import trimesh
from pydantic import ConfigDict, Field, RootModel

from gem_core import config_file
from gem_core.errors import ConfigError
from gem_core.geometry import apply
from gem_sim.decomposition import decompose
from gem_sim.items import MASS, WHITE, Item, Skin
from gem_sim.solids import resting_pose, volume_and_centre

SUFFIXES = (".obj", ".glb", ".ply", ".stl")  # In order of preference, where an object comes in several.
PACKAGED = ("google_16k/textured.obj", "google_64k/textured.obj", "tsdf/textured.obj", "meshes/model.obj")
PLAIN_NAMES = ("textured", "model")  # Such a file takes its folder's name.
LENGTH = (0.005, 0.35)
MAX_BYTES = 100_000_000
DENSITY = 600


class Masses(RootModel[dict[str, Annotated[float, Field(gt=0, le=5)]]]):
    """masses.yaml: kilograms by object name."""

    model_config = ConfigDict(coerce_numbers_to_str=True)


def _loose(folder: Path) -> list[Path]:
    found = [
        path for path in folder.iterdir() if path.suffix.lower() in SUFFIXES and not path.name.startswith(".")
    ]
    return sorted(
        found, key=lambda path: (SUFFIXES.index(path.suffix.lower()), path.stem not in PLAIN_NAMES, path)
    )


def _packaged(folder: Path) -> list[Path]:
    """The mesh of a folder in the YCB or Google Scanned Objects layout."""
    return [folder / name for name in PACKAGED if (folder / name).is_file()][:1]


def find(folder: Path) -> dict[str, Path]:
    """Each object's mesh by name: the files in `folder`, and one for each folder in it."""
    if not folder.is_dir():
        raise ConfigError(f"objects {folder}: not seen, unseen or a folder of meshes")
    if own := _packaged(folder):
        return {folder.resolve().name: own[0]}
    found: dict[str, Path] = {}
    for path in _loose(folder):
        found.setdefault(folder.resolve().name if path.stem in PLAIN_NAMES else path.stem, path)
    for inner in folder.iterdir():
        if inner.is_dir() and not inner.name.startswith(".") and (paths := _packaged(inner) or _loose(inner)):
            names = {path.stem for path in paths}
            if len(names) > 1 and paths[0].stem not in (*PLAIN_NAMES, inner.name):
                raise ConfigError(
                    f"objects {folder}: {inner.name} has several meshes, and one object is expected in each "
                    "folder; name that folder itself, or call its main mesh model"
                )
            found.setdefault(inner.name, paths[0])
    if not found:
        raise ConfigError(f"objects {folder}: no {', '.join(SUFFIXES)} files in it or in its folders")
    return dict(sorted(found.items()))


def read_mesh(path: Path) -> tuple[trimesh.Trimesh, Skin]:
    """A mesh in metres with z up, and its colours."""
    if path.stat().st_size > MAX_BYTES:
        raise ConfigError(f"mesh {path}: larger than {MAX_BYTES // 10**6} MB; simplify it")
    try:
        mesh = trimesh.load_mesh(path)
        visual = mesh.visual
        colors = (
            visual.to_color().vertex_colors if isinstance(visual, trimesh.visual.TextureVisuals) else None
        )
    except Exception as error:  # Each of trimesh's readers fails in its own way.
        raise ConfigError(f"mesh {path}: cannot be read ({type(error).__name__}: {error})") from error
    if not len(mesh.faces):
        raise ConfigError(f"mesh {path}: no triangles could be read from it")
    if path.suffix.lower() == ".glb":  # glTF has y up.
        mesh.apply_transform(trimesh.transformations.rotation_matrix(np.pi / 2, (1, 0, 0)))
    length = mesh.extents.max()
    if not LENGTH[0] <= length <= LENGTH[1]:
        hint = "it looks like millimetres; " if LENGTH[0] <= length / 1000 <= LENGTH[1] else ""
        raise ConfigError(
            f"mesh {path}: {length:.4g} long; {hint}meshes must be in metres, {LENGTH[0]} to {LENGTH[1]} long"
        )
    if mesh.bounding_box_oriented.primitive.extents.min() < 5e-4:
        raise ConfigError(f"mesh {path}: it is flat, and an object needs a thickness")
    if colors is None:
        face_colors = mesh.visual.face_colors
    else:  # A material with no texture has a single colour.
        face_colors = np.broadcast_to(colors, (len(mesh.vertices), 4))[mesh.faces].mean(axis=1)
    corners = np.array(mesh.triangles)
    if np.linalg.det(corners - mesh.centroid).sum() < 0:  # Wound inside out.
        corners = corners[:, ::-1]
    return trimesh.Trimesh(mesh.vertices, mesh.faces), Skin(corners, face_colors[:, :3] / 255)


@cache
def load_items(folder: Path) -> tuple[Item, ...]:
    """Every object in a folder, standing as in its file. All files are checked before the slow part."""
    paths, listed = find(folder), folder / "masses.yaml"
    masses = config_file.load(Masses, listed, "mass list").root if listed.exists() else {}
    for name in masses.keys() - paths.keys():
        raise ConfigError(f"mass list {listed}: no mesh is named {name!r}; there are {', '.join(paths)}")
    items = []
    for name, (mesh, skin) in {name: read_mesh(path) for name, path in paths.items()}.items():
        solids = decompose(np.array(mesh.vertices), np.array(mesh.faces), mesh.is_watertight)
        pose = resting_pose(solids)
        mass = masses.get(name) or float(np.clip(DENSITY * volume_and_centre(solids)[0], *MASS))
        items.append(
            Item(
                name,
                [apply(pose, s) for s in solids],
                mass,
                WHITE,
                Skin(apply(pose, skin.corners), skin.colors),
            )
        )
    return tuple(items)
