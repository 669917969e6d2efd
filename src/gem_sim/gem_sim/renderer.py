"""Draws a world from a pinhole camera."""

from functools import cache

import mujoco
import numpy as np
from scipy.spatial.transform import Rotation

from gem_core.values import Array, Intrinsics
from gem_sim import solids
from gem_sim.raster import illuminate, rasterise, shade
from gem_sim.world import World

PAINT = {"robot": (0.92, 0.92, 0.9), "bin": (0.25, 0.4, 0.65)}


@cache
def _unit_shape(kind: int) -> Array:
    """Triangles of a primitive whose half-sizes are all 1."""
    makers = {
        mujoco.mjtGeom.mjGEOM_BOX: solids.box(2, 2, 2),
        mujoco.mjtGeom.mjGEOM_CYLINDER: solids.cylinder(2, 2, 16),
        mujoco.mjtGeom.mjGEOM_SPHERE: solids.ellipsoid(2, 2, 2),
    }
    return solids.triangles(makers[mujoco.mjtGeom(kind)] - (0, 0, 1))


def _triangles(model: mujoco.MjModel, geom: int) -> Array:
    if model.geom_type[geom] != mujoco.mjtGeom.mjGEOM_MESH:
        scaled: Array = _unit_shape(int(model.geom_type[geom])) * model.geom_aabb[geom, 3:]
        return scaled
    mesh = model.mesh(model.geom_dataid[geom])
    faces = model.mesh_face[mesh.faceadr[0] : mesh.faceadr[0] + mesh.facenum[0]]
    return np.array(model.mesh_vert[mesh.vertadr[0] + faces], float)


class Renderer:
    """Follows the world as items come and go."""

    def __init__(self, world: World) -> None:
        self.world = world
        self._load()

    def _load(self) -> None:
        world = self.world
        self._model = model = world.model
        shapes = [_triangles(model, geom) for geom in range(model.ngeom)]
        dyes = [np.ones((len(shape), 3)) for shape in shapes]
        for body in world.bodies:
            if (
                skin := body.item.skin
            ):  # It is drawn in place of the item's solids, in the frame of the first.
                first, *rest = np.flatnonzero(model.geom_bodyid == model.body(body.name).id).tolist()
                turn = Rotation.from_quat(np.roll(model.geom_quat[first], -1)).as_matrix()
                shapes[first], dyes[first] = (skin.corners - model.geom_pos[first]) @ turn, skin.colors
                for geom in rest:
                    shapes[geom], dyes[geom] = shapes[geom][:0], dyes[geom][:0]
        self._dyes = (np.concatenate(dyes) * world.conditions.tint).astype(np.float32)
        self._corners = corners = np.concatenate(shapes)
        self._owners = np.repeat(np.arange(model.ngeom, dtype=np.int32), [len(shape) for shape in shapes])
        normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
        self._normals = normals / np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-15)

        items = {body.name: body.item.look for body in world.bodies}
        wanted = [body.name for body in world.bodies if not body.item.clutter]
        named = (
            world.conditions.looks
            | dict.fromkeys(("left", "right"), world.conditions.looks["fingers"])
            | items
        )
        looks = np.zeros((model.ngeom, 3, 3))
        self._is_item = np.zeros(model.ngeom, bool)
        for geom in range(model.ngeom):
            name = model.geom(geom).name or model.body(model.geom_bodyid[geom]).name
            looks[geom, :2] = PAINT["bin" if name.startswith("bin") else "robot"]
            looks[geom] = named.get(name, looks[geom])
            self._is_item[geom] = name in wanted
        self._colors = (255 * looks[:, :2]).astype(np.float32)
        self._patches = looks[:, 2, :, None]

    def render(self, camera_to_belt: Array, lens: Intrinsics) -> tuple[Array, Array, Array]:
        """Inverse depth (H, W), the colour image (H, W, 3), and the triangle at each pixel for `items`."""
        world = self.world
        if self._model is not world.model:
            self._load()
        rotations, origins = world.data.geom_xmat.reshape(-1, 3, 3), world.data.geom_xpos
        turn = camera_to_belt[:3, :3].T @ rotations
        shift = (origins - camera_to_belt[:3, 3]) @ camera_to_belt[:3, :3]
        to_camera = np.concatenate([turn, shift[:, :, None]], axis=2)
        focal = np.array([lens.fx, lens.fy, lens.cx, lens.cy])
        inverse, seen = rasterise(self._corners, self._owners, to_camera, focal, lens.height, lens.width)

        back = turn.transpose(0, 2, 1)
        to_geom = np.concatenate([back @ lens.inverse, -back @ shift[:, :, None]], axis=2)
        to_geom[self._model.geom("belt").id, :, 3] -= world.belt_travel
        light = world.conditions.light
        lighting = illuminate(
            self._normals, self._owners, light @ rotations, 1 - np.linalg.norm(light), self._dyes
        )
        patches = (to_geom * self._patches).astype(np.float32)
        return (
            inverse,
            shade(inverse, seen, self._owners, lighting, self._colors, patches, world.conditions.marbled),
            seen,
        )

    def items(self, seen: Array) -> Array:
        """Which pixels show an item that is not clutter. For labels only."""
        shown: Array = np.append(self._is_item[self._owners], False)[seen]
        return shown
