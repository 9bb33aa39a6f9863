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
from export.comparison import MOST_CHANGED_PERCENT, compare_scores
from export.photos import Crops, ExportPhotos
from export.qdq import quantisable_layers, with_qdq

MOST_LEAD_NOISE = 0.3  # in logits
MOST_LEAD_NOISE_OF_TWO = 0.5  # with two classes, no third can overtake unmeasured
UPSETS_PER_ERROR_PER_LOGIT = 0.58  # 1 / (sqrt(2 pi) ln 2), for a calibrated model and normal noise
SAMPLING_ROOM = 2  # a count of changed answers is partly luck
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
    if not trial.holds(layers):
        harms = {layer: trial.harm(layer) for layer in with_progress(layers, "Finding sensitive layers", len(layers))}
        ranked = sorted(harms, key=harms.__getitem__, reverse=True)
        most = int((1 - LEAST_INT8_SHARE) * len(ranked))
        note("Finding how many layers to spare")
        count = bisect.bisect_left(range(most), True, 1, key=lambda count: trial.holds(ranked[count:]))
        if complaint := trial.complaint(ranked[count:]):
            raise UserError(
                f"even with {count} of its {len(ranked)} layers spared, INT8 {complaint}, so nothing was written; "
                "try another --calibration, or --precision fp16"
            )
        spared = ranked[:count]
    return Quantised(with_qdq(model, ranges, layers.keys() - set(spared)), len(layers), spared)


def most_lead_noise(card: Card) -> float:
    """How far INT8 may move the lead of the first class over the second.

    The steering photos may be ones that the model learnt, and is too sure of to change its answer
    on. On new animals, the more mistakes it makes, the more near ties there are for noise to upset.
    """
    held_out = card.measured.get("val") or card.measured.get("cross-validation")
    upsets_per_logit = UPSETS_PER_ERROR_PER_LOGIT * (1 - held_out.accuracy) if held_out else 0
    ceiling = MOST_LEAD_NOISE_OF_TWO if len(card.classes) == 2 else MOST_LEAD_NOISE
    return min(ceiling, MOST_CHANGED_PERCENT / 100 / SAMPLING_ROOM / (upsets_per_logit + 1e-9))


class _Trial:
    def __init__(self, model: onnx.ModelProto, card: Card, ranges: dict[str, float], photos: Crops) -> None:
        self._model, self._card, self._ranges, self._photos = model, card, ranges, photos
        self._expected = self._logits((), photos.pictures)

    def holds(self, layers: Collection[str]) -> bool:
        """Within the limits, and steady enough to stay so on other photos."""
        logits = self._logits(set(layers), self._photos.pictures)
        first_two = np.argsort(self._expected, axis=1)[:, -2:]
        noise = np.sqrt(np.mean(np.diff(np.take_along_axis(logits - self._expected, first_two, axis=1)) ** 2))
        return noise <= most_lead_noise(self._card) and not self._judge(logits)

    def complaint(self, layers: Collection[str]) -> str | None:
        return self._judge(self._logits(set(layers), self._photos.pictures))

    def harm(self, layer: str) -> float:
        """What INT8 in this layer alone does to the answers, which can depend on the runtime."""
        logits = self._logits({layer}, self._photos.pictures[:RANKING_PHOTOS])
        return float(np.mean((logits - self._expected[:RANKING_PHOTOS]) ** 2))

    def _judge(self, logits: Floats) -> str | None:
        return compare_scores(softmax(self._expected), softmax(logits), self._photos.truth, self._card).complaint

    def _logits(self, layers: Collection[str], crops: Sequence[Picture]) -> Floats:
        content = with_qdq(self._model, self._ranges, layers).SerializeToString()
        classifier = Classifier("trial", self._card, start_runtime(content, os.cpu_count() or 1))
        return classifier.infer(crops)[0] / self._card.temperature
