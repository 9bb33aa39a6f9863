"""Which photos train, which validate and which test."""

import random
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from edge.engine.card import MAX_CLASSES
from edge.errors import UserError
from edge.photos.folders import Photo, list_splits

VALIDATION_SHARE = 0.15


@dataclass(frozen=True)
class Split:
    classes: tuple[str, ...]
    train: list[Photo]
    val: list[Photo]
    test: list[Photo]


def split_data(data: Path, seed: int) -> Split:
    splits = list_splits(data)
    if "train" not in splits:
        raise UserError(f"{data}: has no train/ folder with photos; add one")
    classes = tuple(sorted({photo.label for photo in splits["train"]}))
    if not 2 <= len(classes) <= MAX_CLASSES:
        raise UserError(f"{data}: training needs 2 to {MAX_CLASSES} class folders, and found {len(classes)}")
    for photo in splits.get("val", []) + splits.get("test", []):
        if photo.label not in classes:
            raise UserError(f'{photo.path}: class "{photo.label}" is not in train/; add it or fix the name')
    train, val = (splits["train"], splits["val"]) if "val" in splits else hold_out(splits["train"], seed)
    if not val:
        raise UserError(f"{data}: each class has only one animal, so none can check the model; add more")
    return Split(classes, train, val, splits.get("test", []))


def hold_out(photos: list[Photo], seed: int) -> tuple[list[Photo], list[Photo]]:
    """Set whole animals aside from each class: two views of one animal would flatter the score."""
    animals = defaultdict(set)
    for photo in photos:
        animals[photo.label].add(photo.animal)
    rng = random.Random(seed)
    held = set()
    for label, names in sorted(animals.items()):
        count = min(len(names) - 1, max(1, round(VALIDATION_SHARE * len(names))))
        held |= {(label, name) for name in rng.sample(sorted(names), count)}
    return (
        [photo for photo in photos if (photo.label, photo.animal) not in held],
        [photo for photo in photos if (photo.label, photo.animal) in held],
    )


def count_animals(photos: list[Photo]) -> int:
    return len({(photo.label, photo.animal) for photo in photos})
