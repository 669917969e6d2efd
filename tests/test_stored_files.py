"""A file of each format version. They are never written again: a new version gets a new file."""

from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
import torch

from gem_core.errors import DatasetError
from gem_core.values import Status
from gem_learning import dataset
from gem_policy import checkpoint

STORED = Path(__file__).parent / "stored"


@pytest.mark.parametrize("version", range(1, checkpoint.VERSION + 1))
def test_a_stored_checkpoint_opens_whole(version):
    network = checkpoint.load(STORED / f"checkpoint-{version}.safetensors")
    assert (network.config.skills, network.config.preprocessing.crop_radius) == (("pick", "put"), 0.15)
    for weight in network.parameters():
        torch.testing.assert_close(weight.flatten(), torch.linspace(-1, 1, weight.numel()))


@pytest.mark.parametrize("version", range(1, dataset.VERSION + 1))
def test_a_stored_dataset_opens_whole(version):
    opened = dataset.Dataset([STORED / f"dataset-{version}"])
    rows = opened.take(np.arange(len(opened)))
    assert (opened.skills, rows["sizes"].tolist()) == (("pick", "put"), [4, 5])
    assert (rows["first"].tolist(), rows["statuses"].tolist()) == (
        [True, False],
        [Status.RUNNING, Status.DONE],
    )
    np.testing.assert_allclose(rows["points"][1, :5].ravel() * dataset.POINT_UNIT, np.arange(15) / 100)
    np.testing.assert_array_equal(rows["colors"][1, :5].ravel(), np.arange(20))
    np.testing.assert_array_equal(rows["is_object"][1, :5], [0, 1, 0, 1, 0])
    for name in ("facts", "actions"):
        np.testing.assert_array_equal(rows[name][1].ravel(), np.arange(rows[name][1].size))


def test_a_newer_dataset_is_refused_by_name(tmp_path):
    header = {"format": dataset.FORMAT, "version": "99"}
    safetensors.numpy.save_file({}, tmp_path / "later.safetensors", header)
    with pytest.raises(DatasetError, match=r"later\.safetensors: format version 99"):
        dataset.Dataset([tmp_path])
