import subprocess
import sys
from importlib.util import find_spec

import numpy as np
import onnx
import pytest

from edge.demo.crabs import SEXES, draw_crab
from edge.demo.run import MODEL
from edge.engine.load import RUNTIMES, load_engine
from edge.engine.preprocess import crop_photo
from edge.errors import UserError


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_every_runtime_tells_drawn_crabs_apart(runtime):
    classifier, rng = load_engine(MODEL, runtime=runtime), np.random.default_rng(99)
    sexes = [*SEXES] * 5
    scores = classifier.probabilities([crop_photo(draw_crab(sex, rng), "level") for sex in sexes])
    assert [classifier.card.classes[index] for index in scores.argmax(axis=1)] == sexes
    assert scores.sum(axis=1) == pytest.approx(1, abs=1e-5)


def test_loading_a_model_brings_in_no_torch_or_telemetry():
    script = "import sys, edge.daemon.loop, edge.demo.run as d; d.load_engine(d.MODEL); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert find_spec("openvino_telemetry"), "it is installed, so only we keep it out"
    assert not {"torch", "openvino_telemetry"} & set(modules)


def flip_a_weight(content):
    weights = max((each.raw_data for each in onnx.load_from_string(content).graph.initializer), key=len)
    at = content.index(weights) + 100
    return content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :]


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda content: b"", "damaged"),
        (lambda content: content[: len(content) // 2], "damaged"),
        (flip_a_weight, "damaged"),
        (lambda content: content.replace(b'"female","male"', b'"male","female"'), "damaged"),
        (lambda content: content.replace(b"catchline.card", b"somebodys.note"), "no model card"),
        (lambda content: content.replace(b"\x04Conv", b"\x04Nope"), "cannot run"),
    ],
)
def test_a_spoilt_model_is_refused(tmp_path, spoil, message):
    (tmp_path / "m.onnx").write_bytes(spoil(MODEL.read_bytes()))
    with pytest.raises(UserError, match=message):
        load_engine(tmp_path / "m.onnx")
