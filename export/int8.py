"""An FP32 graph to INT8, with the layers that would spoil its answers left as they are."""

import bisect
import os
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import onnx

from calibration.int8_ranges import measure_ranges
from edge.arrays import Floats, Picture
from edge.command import note, with_progress
from edge.engine.card import Card
from edge.engine.classifier import Classifier, softmax
from edge.engine.load import start_runtime
from edge.errors import UserError
from export.comparison import compare_scores
from export.photos import Crops, ExportPhotos
from export.qdq import quantisable_layers, with_qdq

# The steering photos may be ones that the model learnt, and is too sure of to change its answer
# on. So the lead of its first choice over its second must also hold, within this many logits.
MOST_LEAD_NOISE = 0.3
RANKING_PHOTOS = 8
LEAST_INT8_SHARE = 0.2  # of the layers: any less is not worth calling INT8


@dataclass(frozen=True)
class Quantised:
    model: onnx.ModelProto
    layers: int
    spared: list[str]


def quantise(model: onnx.ModelProto, card: Card, photos: ExportPhotos, method: str) -> Quantised:
    layers = quantisable_layers(model)
    note(f"Measuring ranges on {len(photos.calibration.pictures)} photos")
    ranges = measure_ranges(model, card, sorted(set(layers.values())), photos.calibration.pictures, method)
    trial = _Trial(model, card, ranges, photos.steering)
    spared: list[str] = []
    if trial.complaint(layers):
        ranked = sorted(with_progress(layers, "Finding sensitive layers", len(layers)), key=trial.harm, reverse=True)
        most = int((1 - LEAST_INT8_SHARE) * len(ranked))
        note("Finding how many layers to spare")
        count = bisect.bisect_left(range(most), True, 1, key=lambda count: not trial.complaint(ranked[count:]))
        if complaint := trial.complaint(ranked[count:]):
            raise UserError(
                f"even with {count} of its {len(ranked)} layers spared, INT8 {complaint}, so nothing was written; "
                "try another --calibration, or --precision fp16"
            )
        spared = ranked[:count]
    return Quantised(with_qdq(model, ranges, layers.keys() - set(spared)), len(layers), spared)


class _Trial:
    def __init__(self, model: onnx.ModelProto, card: Card, ranges: dict[str, float], photos: Crops) -> None:
        self._model, self._card, self._ranges, self._photos = model, card, ranges, photos
        self._expected = self._logits((), photos.pictures, "onnxruntime")

    def complaint(self, layers: Collection[str]) -> str | None:
        logits = self._logits(set(layers), self._photos.pictures)
        first_two = np.argsort(-self._expected, axis=1)[:, :2]
        noise = np.sqrt(np.mean(np.diff(np.take_along_axis(logits - self._expected, first_two, axis=1)) ** 2))
        comparison = compare_scores(softmax(self._expected), softmax(logits), self._photos.truth, self._card)
        return comparison.complaint or (None if noise <= MOST_LEAD_NOISE else "leaves its confidence unsteady")

    def harm(self, layer: str) -> float:
        """What INT8 in this layer alone does to the answers."""
        # ONNX Runtime, because here starting up is most of the work.
        logits = self._logits({layer}, self._photos.pictures[:RANKING_PHOTOS], "onnxruntime")
        return float(np.mean((logits - self._expected[:RANKING_PHOTOS]) ** 2))

    def _logits(self, layers: Collection[str], crops: Sequence[Picture], *runtime: str) -> Floats:
        content = with_qdq(self._model, self._ranges, layers).SerializeToString()
        classifier = Classifier("trial", self._card, start_runtime(content, os.cpu_count() or 1, *runtime))
        return classifier.infer(crops)[0] / self._card.temperature
