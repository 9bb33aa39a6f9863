"""Every model goes through training, saving, loading, export, parity and NVIDIA's builder."""

import json

import numpy as np
import onnx
import pytest

from calibration.int8_ranges import measure_ranges
from edge.engine.classifier import Classifier
from edge.engine.load import RUNTIMES, load_engine, start_runtime
from edge.engine.onnx_file import read_onnx
from edge.engine.plan_file import network_name
from edge.engine.preprocess import crop_photo
from edge.engine.references import reference_pictures
from edge.photos.reading import read_photo
from export.cli import main as export
from export.fp16 import overflowing_layers, to_fp16
from export.qdq import quantisable_layers, with_qdq
from tests.nvidia import install_builder
from tests.parts import succeed
from trainer.models.registry import MODELS
from trainer.recipe import DEFAULT_MODEL
from trainer.scoring import load_model
from trainer.train_cli import main as train


@pytest.fixture(scope="module", params=[DEFAULT_MODEL, *MODELS, "test_vit"])
def run(request, drawings, tmp_path_factory):
    run = tmp_path_factory.mktemp("contract") / "run"
    options = ("--from-scratch", "--size", 96, "--epochs", 1, "--batch-size", 8)
    succeed(train, drawings, "--out", run, "--model", request.param, *options)
    succeed(export, run, "--out", run.with_suffix(".onnx"))
    return run


def test_a_model_trains_and_answers_alike_on_every_runtime(run, drawings):
    exported = run.with_suffix(".onnx")
    assert {path.name for path in run.iterdir()} == {"card.json", "weights.safetensors", "report.html"}
    assert json.loads((run / "card.json").read_text())["classes"] == ["female", "male"]
    assert [(each.domain, each.version) for each in onnx.load(exported).opset_import] == [("", 17)]

    crops = [crop_photo(read_photo(drawings / sex / "0.png", 96), "level") for sex in ("female", "male")]
    logits, features = load_model(run).infer(crops)
    assert logits.any() and not np.array_equal(*features)
    for runtime in RUNTIMES:
        for actual, expected in zip(
            load_engine(exported, runtime=runtime).infer(crops), (logits, features), strict=True
        ):
            assert actual == pytest.approx(expected, abs=1e-3 * max(1, float(np.abs(expected).max())))


@pytest.mark.parametrize("precision", ["fp16", "int8"])
def test_nvidias_builder_makes_an_engine_of_it(run, precision, monkeypatch, tmp_path):
    install_builder(monkeypatch)
    from export.plan_builder import build_plan

    content, card = read_onnx(run.with_suffix(".onnx"))
    model, crops = onnx.load_from_string(content), reference_pictures(card)
    spared = overflowing_layers(model, card, crops)
    if precision == "int8":
        layers = quantisable_layers(model)
        model = with_qdq(model, measure_ranges(model, card, sorted(set(layers.values())), crops, "min-max"), layers)
    content = to_fp16(model, spared).SerializeToString()
    plan = build_plan(content, card, tmp_path / "timings")
    assert network_name(card.model_dump_json()).encode() in plan and (tmp_path / "timings").exists()
    # The engine cannot be run here, but the very graph that it was built from can.
    assert np.isfinite(Classifier("m", card, start_runtime(content, 1, "onnxruntime")).infer(crops)[0]).all()


def test_the_list_gives_the_published_size_of_mobilevit_s():
    rows = {line.split()[0]: line.split() for line in succeed(train, "--list-models").stdout.splitlines()}
    assert set(MODELS) < set(rows)
    assert float(rows["mobilevit_s"][2]) + 141 * 641 / 1e6 == pytest.approx(5.1, abs=0.05)  # with its 141 classes
    assert all(float(rows[name][3]) > 0 for name in MODELS)
