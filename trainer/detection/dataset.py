"""A detector's data, read and checked before any time is spent on training."""

import hashlib
import itertools
import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from sklearn.cluster import KMeans

from edge.arrays import Floats
from edge.engine.boxes import sizes
from edge.engine.card import MAX_CLASSES, MAX_INPUT_PX
from edge.engine.detector_card import ANCHORS, STRIDES_PX, DetectorCard
from edge.errors import UserError
from edge.photos.folders import SPLITS, list_splits, photos_in
from edge.photos.reading import read_photo
from trainer.detection.compose import Composer
from trainer.detection.folders import holds_boxes, list_boxed
from trainer.detection.labels import BoxedPhoto
from trainer.detection.reading import load_cutouts, load_scenes, measuring_scenes, read_picture
from trainer.detection.recipe import DetectorRecipe, normalisation
from trainer.detection.scene import Scene
from trainer.recipe import Plan
from trainer.samples import MAX_ASPECT, SURVEYED_PHOTOS
from trainer.split import VALIDATION_SHARE, hold_out

SIDES_PX = (224, 640)  # the least and the most that is chosen unasked
SMALL_ANIMAL_PX = 18  # the side that the smallest tenth of the boxes should reach
COMPOSED_SIDE_PX, COMPOSED_ASPECT = 256, 5 / 3  # near the shape of a camera's picture, and of a clump
COMPOSED_EPOCH = 1000  # scenes
MAX_BELTS = 200


@dataclass(frozen=True)
class SceneSet:
    card: DetectorCard  # as far as the data and the plan decide it
    source: Sequence[Scene] | Composer  # to train on
    splits: dict[str, list[Scene]]  # has every one of SPLITS; of composed scenes, "train" is only a sample
    left_out: list[str]

    @property
    def epoch_views(self) -> int:
        return COMPOSED_EPOCH if isinstance(self.source, Composer) else len(self.source)

    def counts(self) -> list[list[str]]:
        """A table with a heading and a row for each class."""
        splits = {name: scenes for name, scenes in self.splits.items() if scenes}
        kind = "composed scenes" if isinstance(self.source, Composer) else "photos"
        counts = [
            np.bincount(np.concatenate([scene.targets for scene in scenes]), minlength=len(self.card.classes))
            for scenes in splits.values()
        ]
        heading = ["class", *(f"{name}: boxes in {len(scenes)} {kind}" for name, scenes in splits.items())]
        return [heading, *(list(map(str, row)) for row in zip(self.card.classes, *counts, strict=True))]

    def fingerprint(self, plan: Plan) -> str:
        digest = hashlib.sha256(repr(plan).encode())
        for scene in itertools.chain(*self.splits.values()):
            digest.update(scene.picture.tobytes() + scene.boxes.tobytes() + scene.targets.tobytes())
        return digest.hexdigest()


def load_scene_set(data: Path, plan: Plan, recipe: DetectorRecipe) -> SceneSet:
    scenes = (_from_boxes if holds_boxes(data) else _from_cutouts)(data, plan, recipe)
    for name in ("train", "val"):
        if not any(len(scene.boxes) for scene in scenes.splits[name]):
            cause = next(iter(scenes.left_out), "")
            raise UserError(f"{data}: has too few labelled animals to train and to check on; add some. {cause}")
    anchors_px = fit_anchors(np.concatenate([sizes(scene.boxes) for scene in scenes.splits["train"]]))
    return replace(scenes, card=scenes.card.model_copy(update={"anchors_px": anchors_px}))


def hold_out_photos(photos: Sequence[BoxedPhoto]) -> tuple[list[BoxedPhoto], list[BoxedPhoto]]:
    """The last of each class by name: neighbours are often frames of one clip, and would flatter the score."""
    classes = defaultdict(list)
    for photo in photos:
        classes[photo.labels[:1]].append(photo)
    held = {photo for group in classes.values() for photo in group[max(1, int((1 - VALIDATION_SHARE) * len(group))) :]}
    return [photo for photo in photos if photo not in held], [photo for photo in photos if photo in held]


def fit_anchors(sizes_px: Floats) -> tuple[tuple[float, float], ...]:
    """The usual shapes of the boxes, either way round, smallest first."""
    logs = np.log(np.tile(np.r_[sizes_px, sizes_px[:, ::-1]], (ANCHORS, 1))[:20_000])
    logs += np.random.default_rng(0).normal(0, 0.1, logs.shape)  # so that even a few like boxes give six
    anchors = np.exp(KMeans(ANCHORS, n_init=3, random_state=0).fit(logs).cluster_centers_).round(1)
    return tuple((width, height) for width, height in anchors[np.argsort(anchors.prod(axis=1))].tolist())


def chosen_side_px(plan: Plan) -> int | None:
    return plan.recipe.size if "size" in plan.recipe.model_fields_set else None


def blank_card(plan: Plan, classes: Collection[str], side_px: float, aspect: float = 1) -> DetectorCard:
    """Its anchors are still to be fitted."""
    step = STRIDES_PX[-1]
    width, height = (min(MAX_INPUT_PX, step * max(2, round(side_px * aspect**p / step))) for p in (0.5, -0.5))
    return DetectorCard(
        architecture=plan.model,
        options=plan.options,
        classes=tuple(sorted(classes)),
        width_px=width,
        height_px=height,
        colour=plan.recipe.colour == "on",
        anchors_px=((step, step),) * ANCHORS,
        **normalisation(plan.options),
    )


def _from_boxes(data: Path, plan: Plan, recipe: DetectorRecipe) -> SceneSet:
    if recipe.belts:
        raise UserError(f"belts={recipe.belts}: is for laying cut-outs on, and {data} holds boxes; leave it out")
    folder = list_boxed(data)
    left_out = [*map(str, itertools.chain(*folder.faults.values())), *folder.notes]
    photos = {name: folder.splits.get(name, []) for name in SPLITS}
    classes = _labels(itertools.chain(*photos.values())) if _labels(photos["train"]) else set()
    _check_classes(data, classes, left_out)
    card = _card_for(photos["train"], classes, plan)
    if not photos["val"]:
        photos["train"], photos["val"] = hold_out_photos(photos["train"])
    splits = {}
    for name in SPLITS:
        splits[name], errors = load_scenes(photos[name], card)
        left_out += map(str, errors)
    return SceneSet(card, splits["train"], splits, left_out)


def _from_cutouts(data: Path, plan: Plan, recipe: DetectorRecipe) -> SceneSet:
    photos = list_splits(data)
    classes = {photo.label for photo in photos.get("train", [])}
    _check_classes(data, classes, [])
    card = blank_card(plan, classes, chosen_side_px(plan) or COMPOSED_SIDE_PX, COMPOSED_ASPECT)
    cutouts, left_out = {}, []
    for name in SPLITS:
        cutouts[name], errors = load_cutouts(photos.get(name, []), card)
        left_out += [str(error) for error in errors]
    if not cutouts["train"]:
        raise UserError(f"{data}: a detector needs YOLO or Pascal VOC boxes, or cut-outs (PNGs with transparency)")
    if not cutouts["val"]:
        cutouts["train"], cutouts["val"] = hold_out(cutouts["train"], recipe.seed)
    belts = photos_in(Path(recipe.belts))[:MAX_BELTS] if recipe.belts else []
    if recipe.belts and not belts:
        raise UserError(f"belts={recipe.belts}: holds no photos; give a folder of photos of the empty belt")
    composer = Composer(cutouts["train"], (card.width_px, card.height_px), [read_picture(path, card) for path in belts])
    return SceneSet(card, composer, {name: measuring_scenes(cutouts[name], card) for name in SPLITS}, left_out)


def _labels(photos: Iterable[BoxedPhoto]) -> set[str]:
    return {label for photo in photos for label in photo.labels}


def _check_classes(data: Path, classes: set[str], left_out: Sequence[str]) -> None:
    if not 1 <= len(classes) <= MAX_CLASSES:
        cause = next(iter(left_out), "")
        raise UserError(
            f"{data}: training needs animals of 1 to {MAX_CLASSES} classes, and found {len(classes)}. {cause}"
        )


def _card_for(photos: Sequence[BoxedPhoto], classes: Collection[str], plan: Plan) -> DetectorCard:
    """An input of the photos' shape, just large enough for their small animals."""
    aspects = []
    for photo in photos[:: math.ceil(len(photos) / SURVEYED_PHOTOS)]:
        with suppress(UserError):  # reported when all are read
            height, width = read_photo(photo.path, 64).shape[:2]
            aspects.append(width / height)
    small = np.percentile(np.sqrt(np.concatenate([sizes(photo.boxes).prod(axis=1) for photo in photos])), 10)
    side_px = chosen_side_px(plan) or np.clip(SMALL_ANIMAL_PX / max(small, 1e-3), *SIDES_PX)
    return blank_card(plan, classes, side_px, np.clip(np.median(aspects or [1]), 1 / MAX_ASPECT, MAX_ASPECT))
