import os
from pathlib import Path

import numpy as np
import pytest
import torch

from gem_core.arm import DATA
from gem_core.cell import load_cell
from gem_core.kinematics import Kinematics
from gem_policy import checkpoint

os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
os.environ["ROS_DOMAIN_ID"] = str(20 + os.getpid() % 60)  # Away from other workers, and any running graph.
os.environ["ROS_PYTHON_CHECK_FIELDS"] = "1"
torch.set_num_threads(1)


def pytest_collection_modifyitems(items):
    """Long files begin first, so that both workers end together."""
    items.sort(key=lambda item: item.path.stem not in ("test_variants", "test_reproduce"))


@pytest.fixture(scope="session")
def cell():
    return load_cell()


@pytest.fixture(scope="session")
def kinematics(cell):
    return Kinematics(cell)


@pytest.fixture(scope="session")
def shipped():
    return checkpoint.load()


@pytest.fixture
def rng():
    return np.random.default_rng(7)


@pytest.fixture(scope="session")
def cell_text():
    return (DATA / "cells" / "panda.yaml").read_text()


def shared(name):
    """Real data that is not part of the project, in the folder that GEM_TEST_DATA names."""
    path = Path(os.environ.get("GEM_TEST_DATA", Path(__file__).parents[2] / "shared/data"), name)
    return path if path.exists() else pytest.skip(f"needs {name} in GEM_TEST_DATA")
