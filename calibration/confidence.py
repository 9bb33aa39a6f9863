"""From held-out answers to a confidence that means what it says, and the limit below which to recheck."""

import numpy as np

from edge.arrays import Floats
from edge.engine.classifier import softmax

WANTED_WRONG_BIN_RATE = 0.005
# A few dozen animals cannot show that a lower limit is safe, nor that a higher one is needed.
CONFIDENCE_LIMITS = np.arange(70, 91) / 100
TEMPERATURES = np.geomspace(0.25, 4, 81)


def fit_temperature(logits: Floats, truth: Floats, animals: int) -> float:
    """The divisor of the logits that makes the true classes likeliest.

    As in Platt scaling the targets allow for one error among the animals seen; otherwise a small
    set with no mistakes would make the model certain of everything.
    """
    doubt = 1 / (animals + 2)
    targets = np.full(logits.shape, doubt / (logits.shape[1] - 1))
    targets[np.arange(len(truth)), truth] = 1 - doubt
    losses = [-(targets * np.log(softmax(logits / t) + 1e-12)).sum() for t in TEMPERATURES]
    return round(float(TEMPERATURES[np.argmin(losses)]), 3)


def choose_min_confidence(probabilities: Floats, truth: Floats) -> float:
    """The lowest limit that keeps wrong bins to the wanted rate, or else the highest."""
    wrong = probabilities.argmax(axis=1) != truth
    rates = ((probabilities.max(axis=1) >= CONFIDENCE_LIMITS[:, None]) & wrong).mean(axis=1)
    return float(min(CONFIDENCE_LIMITS[rates <= WANTED_WRONG_BIN_RATE], default=CONFIDENCE_LIMITS[-1]))
