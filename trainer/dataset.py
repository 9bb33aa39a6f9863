"""A data folder, read and checked before any time is spent on training."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from edge.engine.card import MAX_CLASSES, Card
from edge.errors import UserError
from edge.photos.folders import SPLITS, Photo, list_splits
from trainer.duplicates import find_copies
from trainer.models.registry import input_settings
from trainer.recipe import Plan
from trainer.samples import Sample, count_animals, load_samples, survey
from trainer.twins import join_twins

MAX_PHOTOS = 200_000


@dataclass(frozen=True)
class Dataset:
    card: Card  # as far as the photos and the plan decide it
    splits: dict[str, list[Sample]]  # has every one of SPLITS, perhaps empty
    left_out: list[str]  # a sentence for each photo

    def counts(self) -> list[list[str]]:
        """A table with a heading and a row for each class."""
        names = [name for name in SPLITS if self.splits[name]]
        rows = [["class", *(f"{name} photos (animals)" for name in names)]]
        groups = defaultdict(list)
        for name in names:
            for sample in self.splits[name]:
                groups[name, sample.photo.label].append(sample)
        for label in self.card.classes:
            rows.append([label, *(f"{len(groups[n, label])} ({count_animals(groups[n, label])})" for n in names)])
        return rows


def load_dataset(data: Path, plan: Plan) -> Dataset:
    photos: dict[str, list[Photo]] = {name: [] for name in SPLITS} | list_splits(data)
    classes = tuple(sorted({photo.label for photo in photos["train"]}))
    if not 2 <= len(classes) <= MAX_CLASSES:
        raise UserError(f"{data}: training needs 2 to {MAX_CLASSES} class folders of photos, and found {len(classes)}")
    if sum(map(len, photos.values())) > MAX_PHOTOS:
        raise UserError(f"{data}: holds over {MAX_PHOTOS:,} photos; train on a part of them")
    for photo in photos["val"] + photos["test"]:
        if photo.label not in classes:
            raise UserError(f'{photo.path}: class "{photo.label}" is not in train/; add it or fix the name')

    settings = input_settings(plan.model, plan.options)
    style, width_px, height_px = survey(photos["train"], plan.recipe.size)
    if settings.fixed_input_size:
        width_px = height_px = plan.recipe.size
    card = Card(
        architecture=plan.model,
        options=plan.options,
        classes=classes,
        width_px=width_px,
        height_px=height_px,
        crop=style,
        colour=plan.recipe.colour == "on",
        mean=settings.mean,
        std=settings.std,
    )
    splits = {}
    left_out: list[str] = []
    for name in SPLITS:
        splits[name], errors = load_samples(photos[name], card)
        left_out += map(str, errors)
    if splits["train"]:
        left_out += _drop_copies(splits)
        splits["train"] = join_twins(splits["train"])
    if missing := set(classes) - {sample.photo.label for sample in splits["train"]}:
        cause = next((reason for reason in left_out if min(missing) in reason), "")
        raise UserError(f'{data}: class "{min(missing)}" has no usable photo to train on; add some. {cause}')
    return Dataset(card, splits, left_out)


def _drop_copies(splits: dict[str, list[Sample]]) -> list[str]:
    """A photo in two splits, or under two animals, would be tested on after being trained on."""
    everything = [(name, sample) for name in reversed(SPLITS) for sample in splits[name]]
    dropped = {}
    for index, first in find_copies([sample.picture for _, sample in everything]).items():
        (name, copy), (first_name, original) = everything[index], everything[first]
        if name == "test" or (name, copy.animal) == (first_name, original.animal):
            continue
        dropped[copy] = f"{copy.photo.path}: repeats {original.photo.path}"
        if copy.target != original.target and first_name != "test":
            dropped[original] = f"{original.photo.path}: is also filed under {copy.photo.label}"
    for name in SPLITS:
        splits[name] = [sample for sample in splits[name] if sample not in dropped]
    return list(dropped.values())
