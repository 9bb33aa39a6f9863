"""Any model, and the figures for its answers. Needs torch only for a run folder."""

import os
from pathlib import Path

import numpy as np

from edge.arrays import Floats
from edge.engine.card import Accuracy
from edge.engine.classifier import Classifier
from edge.engine.detector import network_for
from edge.engine.load import load_network


def load_model(path: Path) -> Classifier:
    """A Detector where the file holds one."""
    if path.is_dir():
        from trainer.network import TorchRuntime
        from trainer.run_folder import load_any_run

        network, card = load_any_run(path)
        return network_for(path.name, card, TorchRuntime(network))
    return load_network(path, threads=os.cpu_count() or 1)


def recall_by_class(scores: Floats, truth: Floats) -> dict[int, float]:
    right = scores.argmax(axis=1) == truth
    return {int(target): float(right[truth == target].mean()) for target in np.unique(truth)}


def measure_accuracy(scores: Floats, truth: Floats) -> Accuracy:
    return Accuracy(
        photos=len(truth),
        accuracy=float(np.mean(scores.argmax(axis=1) == truth)),
        class_mean_accuracy=float(np.mean(list(recall_by_class(scores, truth).values()))),
    )


def bin_rates(scores: Floats, truth: Floats, min_confidence: float) -> dict[str, float]:
    """What a line would do with these answers."""
    unsure, wrong = scores.max(axis=1) < min_confidence, scores.argmax(axis=1) != truth
    return {"recheck_rate": float(unsure.mean()), "wrong_bin_rate": float((wrong & ~unsure).mean())}


def describe(measured: Accuracy) -> str:
    return (
        f"{measured.accuracy:.1%} right of {measured.photos} photos "
        f"({measured.class_mean_accuracy:.1%} as a mean over classes)"
    )
