import itertools

import pytest
import safetensors.torch
import torch
from torch.nn import functional

from gem_core.errors import CheckpointError
from gem_learning.recipes import PAPER, make_recipe
from gem_policy import sonata, sparse_convolution, views
from gem_policy.config import Stage
from gem_policy.curves import hilbert, z_order
from gem_policy.lattice import SIDE, Lattice
from gem_policy.network import Network
from gem_policy.voxel_encoder import VoxelEncoder

STAGES = Stage(width=16, pool=1, patch=24, depth=4), Stage(width=64, pool=2, patch=24)
TINY = PAPER.model_copy(update={"stages": STAGES})


@pytest.fixture
def lattice():
    torch.manual_seed(0)
    rows = torch.cat([torch.tensor([0] * 300 + [1] * 7 + [2] * 60)[:, None], torch.randint(7, (367, 3))], 1)
    return Lattice(rows)


def test_the_preset_has_the_papers_figures():
    recipe = make_recipe("paper", data=["x"])
    assert (recipe.steps, recipe.batch, recipe.optimiser, recipe.learning_rate) == (10000, 32, "adamw", 1e-4)
    with torch.device("meta"):
        network = Network(recipe.network)
    assert (network.blank_memory(1).shape, network.config.chunk, recipe.pretrained) == (
        (1, 200, 512),
        20,
        None,
    )
    # Sonata's encoder has 108,461,376 weights, with a mask token of 48.
    assert sum(each.numel() for each in network.encoder.stages.parameters()) == 108_461_376 - 48


def test_the_curves_visit_every_cell_once_and_hilberts_never_jumps():
    cells = torch.cartesian_prod(*[torch.arange(16)] * 3)
    for curve in (z_order, hilbert):
        assert curve(*cells.T).sort().values.tolist() == list(range(16**3))
    assert (cells[hilbert(*cells.T).argsort()].diff(dim=0).abs().sum(1) == 1).all()
    assert z_order(*torch.tensor([[0b101], [0b011], [0b000]])).item() == 0b100_010_110


@pytest.mark.parametrize("way", [sparse_convolution.by_gathering, sparse_convolution.by_spconv])
def test_sparse_convolution_equals_a_dense_one(lattice, way):
    features, weight = torch.randn(len(lattice.cells), 8), torch.randn(16, 3, 3, 3, 8)
    dense = torch.zeros(3, 7, 7, 7, 8).index_put(tuple(lattice.cells.T), features)
    expected = functional.conv3d(dense.movedim(-1, 1), weight.movedim(-1, 1), padding=1).movedim(1, -1)
    for _ in range(2):  # The second time, the neighbours are known.
        torch.testing.assert_close(
            way(features, weight, lattice), expected[tuple(lattice.cells.T)], atol=1e-4, rtol=0
        )


def test_voxels_at_opposite_faces_are_no_neighbours():
    lattice = Lattice(torch.tensor([[0, 0, 0, SIDE - 1], [0, 0, 1, 0], [0, SIDE - 1, 0, 0], [1, 0, 0, 0]]))
    assert (lattice.neighbours < 4).sum(1).tolist() == [1] * 4


def test_spconv_is_tried_in_another_process(monkeypatch, tmp_path):
    assert sparse_convolution.spconv_works.__wrapped__("cpu")
    (tmp_path / "spconv.py").write_text("import os, signal; os.kill(os.getpid(), signal.SIGKILL)")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    assert not sparse_convolution.spconv_works.__wrapped__("cpu")


def test_patches_hold_every_cell_and_mix_no_clouds(lattice):
    for curve, size in itertools.product(range(4), (5, 32, 1024)):
        cells, real, back = lattice.patches(curve, size)
        assert cells.flatten()[back].tolist() == list(range(len(lattice.cells)))
        assert real.flatten()[back].all()
        for patch, kept in zip(cells, real, strict=True):
            (cloud,) = lattice.cells[patch, 0].unique()
            assert len(patch[kept].unique()) == kept.sum() == min(size, lattice.counts[cloud])


def test_a_cloud_is_encoded_alike_in_any_batch_and_any_order():
    torch.manual_seed(0)
    encoder, features = VoxelEncoder(TINY), 0.2 * torch.randn(3, 256, views.FEATURES)
    features[1, 9:] = features[1, 0]
    tokens, logits = encoder(features)
    for index, order in itertools.product(range(3), [torch.randperm(256)]):
        alone = encoder(features[index, None, order])
        torch.testing.assert_close(
            alone, (tokens[index, None], logits[index, None, order]), atol=1e-4, rtol=0
        )


def test_sonatas_layout_loads_and_others_are_refused(tmp_path):
    source, encoder = VoxelEncoder(TINY).stages.state_dict(), VoxelEncoder(TINY)
    theirs = {sonata._their_name(name): weight for name, weight in source.items()}
    assert {
        "embedding.stem.linear.weight",
        "enc.enc1.down.norm.0.bias",
        "enc.enc0.block3.cpe.0.weight",
    } < theirs.keys()
    safetensors.torch.save_file(theirs, tmp_path / "model.safetensors")
    encoder.take_pretrained(str(tmp_path))
    torch.testing.assert_close(encoder.stages.state_dict(), source)

    del theirs["enc.enc1.block0.attn.qkv.bias"]
    safetensors.torch.save_file(theirs, tmp_path / "short.safetensors")
    torch.save(source, tmp_path / "sonata.pth")
    for name, cause in (
        ("short.safetensors", "qkv.bias"),
        ("sonata.pth", "no pickles"),
        ("no.pth", "not to be had"),
    ):
        with pytest.raises(CheckpointError, match=cause):
            encoder.take_pretrained(str(tmp_path / name))
