"""An exported classifier beside the one that it came from, on the user's photos."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from calibration.photo_scores import class_indices, read_crop
from edge.arrays import Floats, Picture
from edge.command import note, with_progress
from edge.engine.card import Card
from edge.engine.classifier import softmax
from edge.engine.preprocess import letterbox
from edge.errors import UserError
from edge.photos.folders import SPLITS, Photo, list_splits
from export.comparison import MOST_CHANGED_PERCENT, Comparison, compare_scores
from export.exam import ExportPhotos, Outputs

MOST_CALIBRATING, MOST_STEERING, MOST_CHECKING = 96, 160, 2000
MOST_LEAD_NOISE = 0.3  # in logits
MOST_LEAD_NOISE_OF_TWO = 0.5  # with two classes, no third can overtake unmeasured
UPSETS_PER_ERROR_PER_LOGIT = 0.58  # 1 / (sqrt(2 pi) ln 2), for a calibrated model and normal noise
SAMPLING_ROOM = 2  # a count of changed answers is partly luck


@dataclass(frozen=True)
class Crops:
    """An Exam."""

    pictures: list[Picture]
    truth: Floats
    card: Card

    def mark(self, before: Outputs, after: Outputs) -> Comparison:
        old, new = (softmax(logits / self.card.temperature) for logits, _ in (before, after))
        return compare_scores(old, new, self.truth, self.card)

    def steady(self, before: Outputs, after: Outputs) -> bool:
        first_two = np.argsort(before[0], axis=1)[:, -2:]
        lead_errors = np.diff(np.take_along_axis(after[0] - before[0], first_two, axis=1)) / self.card.temperature
        return bool(np.sqrt(np.mean(lead_errors**2)) <= most_lead_noise(self.card))

    def harm(self, before: Outputs, after: Outputs) -> float:
        return float(np.mean((after[0] - before[0]) ** 2))


def most_lead_noise(card: Card) -> float:
    """How far INT8 may move the lead of the first class over the second.

    The steering photos may be ones that the model learnt, and is too sure of to change its answer
    on. On new animals, the more mistakes it makes, the more near ties there are for noise to upset.
    """
    held_out = card.measured.get("val") or card.measured.get("cross-validation")
    upsets_per_logit = UPSETS_PER_ERROR_PER_LOGIT * (1 - held_out.accuracy) if held_out else 0
    ceiling = MOST_LEAD_NOISE_OF_TWO if len(card.classes) == 2 else MOST_LEAD_NOISE
    return min(ceiling, MOST_CHANGED_PERCENT / 100 / SAMPLING_ROOM / (upsets_per_logit + 1e-9))


def load_photos(data: Path, card: Card, model: str) -> ExportPhotos:
    rng = random.Random(0)
    splits = list_splits(data)
    *making, checking = (rng.sample(splits[s], len(splits[s])) for s in SPLITS if splits.get(s))
    if not making:
        share = min(len(checking) // 3, MOST_STEERING)
        making, checking = [checking[:share]], checking[share:]
    groups = (making[0][:MOST_CALIBRATING], making[-1][:MOST_STEERING], checking[:MOST_CHECKING])
    # The first two groups often overlap.
    read = _read(list(dict.fromkeys(photo for group in groups for photo in group)), card, model)
    exams = [_crops([read[photo] for photo in group if photo in read], card) for group in groups]
    if not all(exam.pictures for exam in exams):
        raise UserError(f"{data}: has too few photos that can be read; give a few hundred if you have them")
    return ExportPhotos(exams[0].pictures, *exams[1:])


def _read(photos: Sequence[Photo], card: Card, model: str) -> dict[Photo, tuple[Picture, int]]:
    """The picture and true class of each photo that can be read."""
    read = {}
    targets = class_indices(card, model, photos)
    for photo, target in with_progress(zip(photos, targets, strict=True), "Reading photos", len(photos)):
        try:
            read[photo] = letterbox(read_crop(photo.path, card), card), target
        except UserError as error:
            note(f"Left out {error}")
    return read


def _crops(pairs: Sequence[tuple[Picture, int]], card: Card) -> Crops:
    return Crops([picture for picture, _ in pairs], np.array([target for _, target in pairs]), card)
