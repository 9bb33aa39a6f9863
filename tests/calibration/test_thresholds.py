from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

import edge.demo
from calibration.cli import main
from edge.config.file import read_config
from tests.parts import invoke, make_card, refusal, succeed

pytestmark = pytest.mark.usefixtures("desk")
MODEL = Path(edge.demo.__file__).with_name("drawn_crabs.onnx")


@pytest.fixture
def photos(monkeypatch):
    """Lays out photos of class "a" whose grey level, in hundredths, is the model's belief in that."""
    model = SimpleNamespace(name="grey", card=make_card(min_confidence=0.8), close=lambda: None)
    model.probabilities = lambda crops: np.array([[belief := crops[0][16, 32, 0] / 100, 1 - belief]])
    monkeypatch.setattr("calibration.thresholds.load_engine", lambda _: model)

    def lay_out(folder, levels):
        Path(folder, "a").mkdir(parents=True)
        for number, level in enumerate(levels):
            cv2.imwrite(f"{folder}/a/{number}.png", np.full((2, 2), level, np.uint8))

    return lay_out


def limit():
    return read_config(Path("line.toml")).sorting.min_confidence


def test_the_lowest_limit_that_keeps_the_wanted_rate_is_written_with_its_cost(photos):
    photos("data/val", [99] * 90 + [85] * 7 + [25, 14, 5])  # wrong at 0.75, 0.86 and 0.95
    photos("data/test", [0] * 50)
    result = succeed(main, "thresholds", "model", "data", "--wrong-bin-percent", 1)
    assert limit() == 0.87
    assert "1.00% of 100 photos go to a wrong bin and 9.0% to recheck" in result.stdout
    assert cv2.imread("calibration-thresholds.png") is not None


@pytest.mark.parametrize(("folder", "count", "wanted"), [("val", 20, 0.8), ("train", 200, 0.8), ("val", 200, 0.5)])
def test_only_enough_unseen_animals_can_lower_the_models_own_limit(photos, folder, count, wanted):
    photos(f"data/{folder}", [95] * count)
    succeed(main, "thresholds", "model", "data", "--wrong-bin-percent", 2)
    assert limit() == wanted


def test_a_rate_that_no_limit_reaches_changes_nothing(photos):
    photos("data", [100] * 9 + [0])
    assert invoke(main, "thresholds", "model", "data").exit_code == 2
    assert not Path("line.toml").exists()


@pytest.mark.parametrize("data", ["data", "data/Test"])
def test_test_photos_are_refused(photos, data):
    photos("data/Test", [99])
    assert "never steer" in refusal(main, "thresholds", "model", data)


def test_a_real_model_is_scored_and_a_class_that_it_lacks_is_named(drawings):
    succeed(main, "thresholds", MODEL, drawings)
    assert 0.5 <= limit() < 1
    Path("data").mkdir()
    Path("data/femal").symlink_to(drawings / "female")
    assert 'class "femal"' in refusal(main, "thresholds", MODEL, "data")
