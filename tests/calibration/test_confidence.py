import numpy as np
import pytest

from calibration.confidence import choose_min_confidence, fit_temperature
from edge.engine.classifier import softmax


def test_an_overconfident_model_is_cooled_to_the_truth():
    rng = np.random.default_rng(0)
    honest = rng.normal(0, 2, (4000, 4))
    truth = np.array([rng.choice(4, p=odds) for odds in softmax(honest)])
    assert fit_temperature(2.5 * honest, truth, animals=4000) == pytest.approx(2.5, rel=0.08)


def test_a_few_animals_with_no_mistake_do_not_make_a_model_certain():
    logits = np.array([[4.0, 0]] * 8)
    temperature = fit_temperature(logits, np.zeros(8, int), animals=8)
    assert softmax(logits / temperature).max() == pytest.approx(0.9, abs=0.01)


def test_the_limit_rises_just_past_the_mistakes():
    confidence = np.array([0.795] * 3 + [0.75] * 5 + [0.85] * 50)
    truth = np.array([1] * 3 + [0] * 55)
    assert choose_min_confidence(np.c_[confidence, 1 - confidence], truth) == 0.8
