from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings

# First, since it sets what gRPC and Ray read when they are imported.
import sketchid.cluster  # noqa: F401  # isort: skip

from lab.commands import Served
from lab.commands import sketchid as run
from lab.onnx_graph import Graph
from lab.people import Cast, train_small_model
from sketchid.face import modelfile

settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
settings.load_profile("seeded")

SHARED = Path(__file__).parents[2] / "shared/data"


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip("../shared/data is not here")
    return SHARED


@pytest.fixture(scope="session")
def model(tmp_path_factory):
    return train_small_model(tmp_path_factory.mktemp("model"))


@pytest.fixture(scope="session")
def cast(model):
    return Cast(model)


@pytest.fixture(scope="session")
def sample(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sample")
    run("sample", folder, "--people", 30)
    return folder


@pytest.fixture(scope="session")
def other_model(tmp_path_factory, sample):
    """Unlike `model` in its recipe, alignment and template size, and with a small embedding."""
    folder, graph = tmp_path_factory.mktemp("other"), Graph()
    coarse = graph.add("AveragePool", "chip", kernel_shape=[8, 8], strides=[8, 8])
    mixing = np.random.default_rng(0).normal(size=(3 * 14 * 14, 64))
    vector = graph.add("MatMul", graph.add("Flatten", coarse), mixing)
    (folder / "small.onnx").write_bytes(graph.dumps(vector, 64))
    options = "--recipe", "thesis", "--embedding", folder / "small.onnx", "--signed-pixels"
    run("train", sample / "pairs.csv", "--out", folder / "other.model", *options)
    return folder / "other.model"


@pytest.fixture(scope="session")
def other_cast(other_model):
    return Cast(other_model)


@pytest.fixture(scope="session")
def twin_model(model):
    """It scores as `model` does, but has another id, so no record has a template of it yet."""
    twin = replace(modelfile.loads(model.read_bytes()), trained_on=frozenset())
    (path := model.with_stem("twin")).write_bytes(modelfile.dumps(twin))
    return path


@pytest.fixture(scope="module")
def server(tmp_path_factory, model):
    """An embedded deployment of three shards, which the tests of one module share."""
    with Served.init(tmp_path_factory.mktemp("served") / "state", model, "--shards", 3) as served:
        yield served
