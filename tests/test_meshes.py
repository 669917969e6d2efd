import numpy as np
import pytest
import trimesh
from PIL import Image
from test_simulator import empty_world, run

from gem_core.errors import ConfigError
from gem_learning.evaluate import Trial, run_episode
from gem_sim import decomposition, meshes
from gem_sim.cameras import Cameras
from gem_sim.items import Item
from gem_sim.scenario import Placed, Scenario, draw_episode
from gem_sim.solids import box
from gem_sim.supply import NO_GRASP

SIZE = (0.08, 0.03, 0.05)


@pytest.fixture(autouse=True)
def own_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))


def save(mesh, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    mesh.export(path)


def test_every_format_and_layout_gives_the_same_item(tmp_path):
    names = {
        "a.obj": "a",
        "b.PLY": "b",
        "c.stl": "c",
        "003_d/google_16k/textured.obj": "003_d",
        "E/meshes/model.obj": "E",
    }
    for path in names:
        save(trimesh.creation.box(SIZE).apply_translation((1, 2, 3)), tmp_path / path)
    save(trimesh.creation.box((0.08, 0.05, 0.03)), tmp_path / "f.glb")  # glTF has y up.
    (tmp_path / "._a.obj").write_bytes(b"\0\5\26\7")
    (tmp_path / "masses.yaml").write_text("a: 0.25\n")
    items = {item.name: item for item in meshes.load_items(tmp_path)}
    assert items.keys() == {*names.values(), "f"}
    for name, item in items.items():
        for points in (np.concatenate(item.solids), item.skin.corners.reshape(-1, 3)):
            np.testing.assert_allclose(
                (points.min(axis=0), points.max(axis=0)), [(-0.04, -0.015, 0), (0.04, 0.015, 0.05)], atol=1e-5
            )
        assert item.mass == pytest.approx(0.25 if name == "a" else 0.072, rel=1e-3)


def test_the_cameras_see_the_texture_where_the_solid_is(tmp_path, cell):
    mesh = trimesh.creation.box(SIZE)
    mesh.visual = trimesh.visual.TextureVisuals(
        np.full((8, 2), 0.5), image=Image.new("RGB", (4, 4), (0, 200, 0))
    )
    save(mesh, tmp_path / "green.obj")
    frames = []
    for item in (meshes.load_items(tmp_path)[0], Item("twin", [box(*SIZE)], 0.1, np.zeros((3, 3)))):
        world = empty_world(cell, Scenario(ideal=True))
        world.add(Placed(item, 0.1, 0, 0.5))
        frames.append(Cameras(world).capture()[1])
    np.testing.assert_allclose(frames[0].depth, frames[1].depth, atol=1e-5)
    shown = frames[0].color[(frames[0].color != frames[1].color).any(axis=2)]
    assert len(shown) > 100
    assert shown[:, 1].min() > 50
    assert shown[:, [0, 2]].max() == 0


def test_a_hollow_mesh_stays_hollow_and_is_decomposed_once(tmp_path, cell, monkeypatch):
    save(trimesh.creation.annulus(0.025, 0.035, 0.04, sections=8), tmp_path / "ring.stl")
    (ring,) = meshes.load_items(tmp_path)
    world = empty_world(cell, Scenario(belt_speed=0))
    world.add(Placed(ring, 0.3, 0, 0))
    inside = world.add(Placed(Item("cube", [box(0.02, 0.02, 0.02)], 0.02, np.zeros((3, 3))), 0.3, 0, 0))
    run(world, 0.3)
    np.testing.assert_allclose(world.pose(inside.name)[:3, 3], (0.3, 0, 0), atol=5e-4)

    meshes.load_items.cache_clear()
    monkeypatch.delattr(decomposition, "_compute")
    np.testing.assert_array_equal(
        np.concatenate(meshes.load_items(tmp_path)[0].solids), np.concatenate(ring.solids)
    )


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        (
            "big.stl",
            trimesh.creation.box((80, 30, 50)).export(file_type="stl"),
            "big.stl: 80 long; it looks like millimetres",
        ),
        ("cut.ply", trimesh.creation.box(SIZE).export(file_type="ply")[:-40], "cut.ply: cannot be read"),
        ("text.obj", b"hello", "text.obj: no triangles"),
        ("sheet.obj", b"v 0 0 0\nv .1 0 0\nv 0 .1 0\nf 1 2 3\n", "sheet.obj: it is flat"),
        ("masses.yaml", b"fine: 250", "line 1: fine"),
        ("masses.yaml", b"fime: 0.25", "no mesh is named 'fime'"),
    ],
    ids=["millimetres", "truncated", "text", "flat", "grams", "misspelt"],
)
def test_a_bad_file_is_named_with_the_cause(tmp_path, name, content, cause):
    save(trimesh.creation.box(SIZE), tmp_path / "fine.stl")
    (tmp_path / name).write_bytes(content)
    with pytest.raises(ConfigError, match=cause):
        meshes.load_items(tmp_path)


def test_meshes_take_turns_and_one_with_no_grasp_is_listed(tmp_path, cell):
    for name, size in {"a": SIZE, "b": SIZE, "wide": (0.09, 0.09, 0.03)}.items():
        save(trimesh.creation.box(size), tmp_path / f"{name}.stl")
    placed = [draw_episode(seed, cell, Scenario(objects=str(tmp_path)))[1][0] for seed in range(3)]
    assert [each.item.name for each in placed[:2]] == ["a", "b"]
    assert [set(each.left_out) for each in placed] == [set(), set(), {f"wide ({NO_GRASP})"}]


def test_a_container_mesh_is_hollow_and_takes_only_items_that_fit(tmp_path, cell):
    profile = [(0, 0), (0.06, 0), (0.06, 0.06), (0.054, 0.06), (0.054, 0.006), (0, 0.006)]
    save(trimesh.creation.revolve(profile, sections=12), tmp_path / "pots/pot.stl")
    for name, size in {"long": (0.15, 0.03, 0.03), "small": (0.04, 0.04, 0.03)}.items():
        save(trimesh.creation.box(size), tmp_path / f"items/{name}.stl")
    scenario = Scenario(objects=str(tmp_path / "items"), containers=str(tmp_path / "pots"), belt_speed=0.3)
    item, pot = draw_episode(0, cell, scenario, "put")[1]
    assert (item.item.name, set(item.left_out)) == ("small", {"long (fits no container)"})
    assert (pot.item.cavity.width, pot.item.cavity.rim) == pytest.approx((0.104, 0.06), abs=0.004)
    assert pot.item.cavity.floor < 0.015
    assert run_episode(Trial("put", cell, scenario, None), 0).success

    with pytest.raises(ConfigError, match="container long: it needs a floor"):
        draw_episode(0, cell, Scenario(containers=str(tmp_path / "items")), "put")


def test_a_folder_of_collections_is_not_taken_for_one_object_each(tmp_path):
    (tmp_path / "items").mkdir()
    for name in ("apple.stl", "pear.stl"):
        (tmp_path / "items" / name).touch()
    with pytest.raises(ConfigError, match="items has several meshes"):
        meshes.find(tmp_path)
