"""The magnitude that each tensor's 127 steps should span."""

from collections.abc import Callable, Sequence

import numpy as np
import onnx

from calibration.activations import activations, peaks
from edge.arrays import Floats, Picture
from edge.engine.card import Card

BINS = 2048
STEPS = 128
PERCENTILE = 99.999


def by_min_max(counts: Floats) -> int:
    return BINS


def by_percentile(counts: Floats) -> int:
    return int(np.searchsorted(np.cumsum(counts), counts.sum() * PERCENTILE / 100)) + 1


def by_entropy(counts: Floats) -> int:
    """The cut that loses least information: the least KL divergence between the values and their rounding."""
    counts = np.r_[counts[1], counts[1:]]  # after a ReLU most values are zero, which any range keeps exactly

    def divergence(kept: int) -> float:
        inside = counts[:kept].astype(float)
        clipped = np.r_[inside[:-1], counts[kept - 1 :].sum()]
        steps, used = np.arange(kept) * STEPS // kept, clipped > 0
        rounded = (np.bincount(steps, inside) / np.maximum(np.bincount(steps, used), 1))[steps]
        if not inside.any():
            return float("inf")
        p, q = clipped[used] / clipped.sum(), rounded[used] / inside.sum()
        return float((p * np.log(p / np.maximum(q, 1e-12))).sum())

    return min(range(BINS, STEPS - 1, -16), key=divergence)


# Each takes a histogram of magnitudes, and gives the number of its bins to span.
METHODS: dict[str, Callable[[Floats], int]] = {
    "percentile": by_percentile,
    "min-max": by_min_max,
    "entropy": by_entropy,
}


def measure_ranges(
    model: onnx.ModelProto, card: Card, names: Sequence[str], crops: Sequence[Picture], method: str
) -> dict[str, float]:
    largest = {name: peak or 1.0 for name, peak in peaks(model, card, names, crops).items()}
    counts = {name: np.zeros(BINS, np.int64) for name in names}
    for name, values in activations(model, card, names, crops):
        bins = np.minimum(np.abs(values).ravel() * (BINS / largest[name]), BINS - 1).astype(np.intp)
        counts[name] += np.bincount(bins, minlength=BINS)
    return {name: largest[name] * METHODS[method](counts[name]) / BINS for name in names}
