"""The tests that need an NVIDIA GPU."""

from contextlib import closing

import numpy as np
import pytest

from edge.demo.run import MODEL
from edge.engine.gpu import open_gpu, require_tensorrt
from edge.errors import UserError
from export.cli import main as export
from tests.parts import succeed


@pytest.fixture
def gpu():
    try:
        opened = open_gpu()
    except UserError as error:
        pytest.skip(str(error))
    with closing(opened):
        yield opened


def test_memory_goes_to_the_gpu_and_back_through_a_recorded_stream(gpu):
    with gpu.current():
        sent, returned = gpu.allocate((4, 8)), gpu.allocate((4, 8))

        def enqueue():
            gpu.upload(sent)
            gpu.download(type(sent)(returned.host, sent.device))

        launch = gpu.record(enqueue)
        for seed in range(3):
            sent.host[:] = np.random.default_rng(seed).random((4, 8))
            launch()
            gpu.synchronise()
            assert np.array_equal(sent.host, returned.host)


@pytest.mark.parametrize("precision", ["fp16", "int8"])
def test_a_real_engine_is_built_run_compared_and_timed(gpu, precision, drawings, tmp_path):
    try:
        require_tensorrt()
    except UserError as error:
        pytest.skip(str(error))
    table = succeed(export, MODEL, "--out", tmp_path / "m.plan", "--precision", precision, "--data", drawings).stdout
    assert f"{precision} on TensorRT" in table and "same answer" in table
