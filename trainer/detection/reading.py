"""Boxed photos and cut-outs, decoded once and held at the size of a detector's input."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from edge.arrays import Picture
from edge.command import note, with_progress
from edge.engine.boxes import moved
from edge.engine.detector_card import DetectorCard
from edge.engine.preprocess import GREY, is_cutout, lay_on, resize
from edge.errors import UserError
from edge.photos.folders import SPLITS, Photo, list_splits
from edge.photos.reading import read_photo
from trainer.detection.compose import Composer
from trainer.detection.folders import holds_boxes, list_boxed
from trainer.detection.labels import BoxedPhoto
from trainer.detection.scene import Scene
from trainer.samples import Sample, load_samples

MEASURING_SCENES = 300


def read_picture(path: Path, card: DetectorCard) -> Picture:
    picture = read_photo(path, card.photo_side_px)
    return lay_on(picture, np.full((*picture.shape[:2], 3), GREY, np.uint8)) if is_cutout(picture) else picture


def load_scenes(photos: Sequence[BoxedPhoto], card: DetectorCard) -> tuple[list[Scene], list[UserError]]:
    """The photos that can be read, and why the others cannot."""
    for photo in photos:
        _check_classes(photo.path, photo.labels, card)

    def load(photo: BoxedPhoto) -> Scene | UserError:
        try:
            picture = read_picture(photo.path, card)
        except UserError as error:
            return error
        picture = resize(picture, min(card.width_px / picture.shape[1], card.height_px / picture.shape[0]))
        boxes = moved(photo.boxes, np.array(picture.shape[1::-1]), np.zeros(2))
        return Scene.framed(picture, boxes, np.array([card.classes.index(label) for label in photo.labels], int))

    with ThreadPoolExecutor(4) as pool:
        loaded = list(with_progress(pool.map(load, photos), "Reading photos", len(photos)))
    return [s for s in loaded if isinstance(s, Scene)], [e for e in loaded if isinstance(e, UserError)]


def load_cutouts(photos: Sequence[Photo], card: DetectorCard) -> tuple[list[Sample], list[UserError]]:
    for photo in photos:
        _check_classes(photo.path, [photo.label], card)
    samples, errors = load_samples(photos, card)
    errors += [
        UserError(f"{sample.photo.path}: has no boxes and is not a cut-out; label it, or make its background clear")
        for sample in samples
        if not is_cutout(sample.picture)
    ]
    return [sample for sample in samples if is_cutout(sample.picture)], errors


def measuring_scenes(cutouts: Sequence[Sample], card: DetectorCard, most: int | None = None) -> list[Scene]:
    count = min(most or MEASURING_SCENES, MEASURING_SCENES)
    return Composer(cutouts, (card.width_px, card.height_px)).fixed_scenes(count) if cutouts else []


class LabelledData:
    """A folder of either kind, for measuring a finished detector."""

    def __init__(self, data: Path) -> None:
        self._data = data
        self._boxed = list_boxed(data) if holds_boxes(data) else None
        self._cutouts = {} if self._boxed else list_splits(data)
        present = {*self._boxed.splits, *self._boxed.faults} if self._boxed else set(self._cutouts)
        self.splits = [split for split in SPLITS if split in present]

    def scenes(self, split: str, card: DetectorCard, most: int | None = None) -> list[Scene]:
        """A figure from only the photos that happened to be readable would mislead, so any fault is an error."""
        if self._boxed:
            photos = self._boxed.splits.get(split, [])
            scenes, errors = load_scenes(photos[:: -(-len(photos) // most) or 1] if most else photos, card)
            errors = self._boxed.faults.get(split, []) + errors
            if self._boxed.notes and split == self.splits[-1]:
                more = len(self._boxed.notes) - 1
                note(f"Left out {self._boxed.notes[0]}" + (f" (and {more} more)" if more else ""))
        else:
            cutouts, errors = load_cutouts(self._cutouts[split], card)
            scenes = measuring_scenes(cutouts, card, most)
        if errors:
            raise errors[0]
        if not any(len(scene.boxes) for scene in scenes):
            raise UserError(f"{self._data}: {split} has no boxes to measure on; label some animals")
        return scenes


def _check_classes(path: Path, labels: Sequence[str], card: DetectorCard) -> None:
    for label in labels:
        if label not in card.classes:
            raise UserError(f'{path}: has class "{label}", but the detector knows: {", ".join(card.classes)}')
