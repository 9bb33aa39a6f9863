"""Every model goes through training, saving, loading, export and parity."""

import json

import numpy as np
import onnx
import pytest

from edge.engine.load import RUNTIMES, load_engine
from edge.engine.preprocess import crop_photo
from edge.photos.reading import read_photo
from export.cli import main as export
from tests.parts import succeed
from trainer.models.registry import MODELS
from trainer.recipe import DEFAULT_MODEL
from trainer.run_folder import load_run_classifier
from trainer.train_cli import main as train


@pytest.mark.parametrize("model", [DEFAULT_MODEL, *MODELS, "test_vit"])
def test_a_model_trains_and_answers_alike_on_every_runtime(model, drawings, tmp_path):
    run, exported = tmp_path / "run", tmp_path / "m.onnx"
    succeed(
        train,
        drawings,
        "--out",
        run,
        "--model",
        model,
        "--from-scratch",
        "--size",
        96,
        "--epochs",
        1,
        "--batch-size",
        8,
    )
    succeed(export, run, "--out", exported)
    assert {path.name for path in run.iterdir()} == {"card.json", "weights.safetensors", "report.html"}
    assert json.loads((run / "card.json").read_text())["classes"] == ["female", "male"]
    assert [(each.domain, each.version) for each in onnx.load(exported).opset_import] == [("", 17)]

    crops = [crop_photo(read_photo(drawings / sex / "0.png", 96), "level") for sex in ("female", "male")]
    logits, features = load_run_classifier(run).infer(crops)
    assert logits.any() and not np.array_equal(*features)
    for runtime in RUNTIMES:
        for actual, expected in zip(
            load_engine(exported, runtime=runtime).infer(crops), (logits, features), strict=True
        ):
            assert actual == pytest.approx(expected, abs=1e-3 * max(1, float(np.abs(expected).max())))


def test_the_list_gives_the_published_size_of_mobilevit_s():
    rows = {line.split()[0]: line.split() for line in succeed(train, "--list-models").stdout.splitlines()}
    assert set(MODELS) < set(rows)
    assert float(rows["mobilevit_s"][2]) + 141 * 641 / 1e6 == pytest.approx(5.1, abs=0.05)  # with its 141 classes
    assert all(float(rows[name][3]) > 0 for name in MODELS)
