"""The user's photos, divided so that those which check an export have had no say in making it."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from edge.arrays import Floats, Picture
from edge.command import note, with_progress
from edge.engine.card import Card
from edge.engine.preprocess import letterbox
from edge.errors import UserError
from edge.photos.folders import Photo, list_splits
from trainer.scoring import class_indices, read_crop

MOST_CALIBRATING, MOST_STEERING, MOST_CHECKING = 96, 160, 2000


@dataclass(frozen=True)
class Crops:
    pictures: list[Picture]
    truth: Floats


@dataclass(frozen=True)
class ExportPhotos:
    calibration: Crops  # set the INT8 ranges
    steering: Crops  # choose the layers to spare
    checking: Crops  # give the verdict


def load_photos(data: Path, card: Card, model: str) -> ExportPhotos:
    rng = random.Random(0)
    splits = list_splits(data)
    *making, checking = (rng.sample(splits[s], len(splits[s])) for s in ("train", "val", "test") if splits.get(s))
    if not making:
        share = min(len(checking) // 3, MOST_STEERING)
        making, checking = [checking[:share]], checking[share:]
    groups = (making[0][:MOST_CALIBRATING], making[-1][:MOST_STEERING], checking[:MOST_CHECKING])
    # The first two groups often overlap.
    read = _read(list(dict.fromkeys(photo for group in groups for photo in group)), card, model)
    photos = ExportPhotos(*(_crops([read[photo] for photo in group if photo in read]) for group in groups))
    if not (photos.calibration.pictures and photos.steering.pictures and photos.checking.pictures):
        raise UserError(f"{data}: has too few photos that can be read; give a few hundred if you have them")
    return photos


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


def _crops(pairs: Sequence[tuple[Picture, int]]) -> Crops:
    return Crops([picture for picture, _ in pairs], np.array([target for _, target in pairs]))
