"""A classifier's answers on photos from disk."""

import os
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import numpy as np

from edge.arrays import Floats, Picture
from edge.command import with_progress
from edge.engine.card import Card
from edge.engine.classifier import Classifier
from edge.engine.preprocess import crop_photo, letterbox
from edge.errors import UserError
from edge.photos.folders import Photo
from edge.photos.reading import read_photo

READ_AHEAD = 64


def read_crop(path: Path, card: Card) -> Picture:
    return crop_photo(read_photo(path, card.photo_side_px), card.crop)


def read_ahead(paths: Sequence[Path], card: Card) -> Iterator[Future[Picture]]:
    """Each photo's crop, in order. Decoding costs more than a small network, so it runs on every core."""
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        waiting: deque[Future[Picture]] = deque()
        for path in paths:
            waiting.append(pool.submit(lambda path: letterbox(read_crop(path, card), card), path))
            if len(waiting) > READ_AHEAD:
                yield waiting.popleft()
        yield from waiting


def score_labelled(classifier: Classifier, photos: Sequence[Photo]) -> tuple[Floats, Floats]:
    """Each photo's probabilities, and the index of its true class."""
    truth = np.array(class_indices(classifier.card, classifier.name, photos))
    crops = read_ahead([photo.path for photo in photos], classifier.card)
    scores = [classifier.probabilities([crop.result()])[0] for crop in with_progress(crops, "Scoring", len(photos))]
    return np.array(scores), truth


def class_indices(card: Card, model: str, photos: Sequence[Photo]) -> list[int]:
    for photo in photos:
        if photo.label not in card.classes:
            raise UserError(
                f'{photo.path}: is of class "{photo.label}", but {model} knows: {", ".join(card.classes)}; '
                "rename or remove that folder"
            )
    return [card.classes.index(photo.label) for photo in photos]
