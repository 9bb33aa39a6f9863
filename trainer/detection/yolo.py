"""YOLO labels: a text file for each photo, and data.yaml or a list of names for the whole."""

from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
import yaml

from edge.arrays import Floats
from edge.engine.boxes import box_around
from edge.errors import UserError
from edge.photos.folders import SPLIT_NAMES, class_name, photos_in
from edge.text_file import read_text
from trainer.detection.labels import MAX_BYTES, BoxedPhoto, read_lines

SLACK = 0.5  # a box may hang this far out of the photo; any further, and the numbers are not shares


def read_yolo(photo: Path, path: Path, classes: Sequence[str]) -> BoxedPhoto:
    rows: dict[tuple[float, ...], None] = {}  # some tools write a box twice
    for number, line in enumerate(read_text(path, MAX_BYTES).splitlines(), 1):
        if words := line.partition("#")[0].split():
            rows[_read_row(words, len(classes), f"{path}, line {number}")] = None
    table = np.reshape(list(rows), (-1, 6))
    return BoxedPhoto(photo, table[:, 1:], tuple(classes[int(index)] for index in table[:, 0]))


def read_names(path: Path) -> list[str]:
    return _named([class_name(line) for line in read_text(path, MAX_BYTES).rstrip().splitlines()], path)


def read_data_yaml(path: Path) -> tuple[list[str], dict[str, list[Path]], list[str]]:
    """The classes, the photos by split, and a sentence for each split that is named but absent."""
    try:
        document = yaml.load(read_text(path, MAX_BYTES), yaml.BaseLoader)  # all as text, so that a class "no" stays so
    except yaml.YAMLError as error:
        raise UserError(f"{path}: is not valid YAML: {' '.join(str(error).split())}; correct that line") from error
    if not isinstance(document, dict):
        raise UserError(f"{path}: should say names: and train:; export the labels again")
    classes = _classes(document, path)
    splits: dict[str, list[Path]] = {}
    absent = []
    for key, split in SPLIT_NAMES.items():
        for entry in _texts(document.get(key), f"{path}: {key}"):
            places = [_locate(each, path.parent) for each in (f"{document.get('path') or '.'}/{entry}", entry)]
            if place := places[0] or places[1]:
                splits.setdefault(split, []).extend(photos_in(place) if place.is_dir() else _listed(place, path.parent))
            else:
                absent.append(f'{path}: {key} "{entry}" is not there')
    return classes, splits, absent


def _read_row(words: Sequence[str], classes: int, place: str) -> tuple[float, ...]:
    try:
        target, *numbers = (float(word.replace(",", ".")) for word in words)
    except ValueError:
        numbers = []
    values: Floats = np.array(numbers[:4] if len(numbers) == 5 else numbers)  # a fifth is a model's confidence
    if len(values) < 4 or len(values) % 2:
        raise UserError(f"{place}: write a class number, then centre x, centre y, width and height, or a polygon")
    if not (target.is_integer() and 0 <= target < classes):
        raise UserError(f"{place}: class {words[0]} has no name; number the classes from 0 to {classes - 1}")
    if not (np.abs(values - 0.5) <= 0.5 + SLACK).all() or (len(values) == 4 and values[2:].min() < 0):
        raise UserError(f"{place}: the numbers must be shares of the photo, from 0 to 1; export the labels again")
    if len(values) == 4:
        return (target, *(values[:2] - values[2:] / 2), *(values[:2] + values[2:] / 2), 0)
    return (target, *box_around(values.reshape(-1, 2)))


def _classes(document: dict[str, Any], path: Path) -> list[str]:
    names = document.get("names")
    if isinstance(names, dict):
        names = [names.get(str(number), []) for number in range(len(names))]
    if not names or not isinstance(names, list) or not all(isinstance(name, str) for name in names):
        raise UserError(f"{path}: names must list the classes in order from 0, as in names: [cod, hake]")
    if document.get("nc", str(len(names))) != str(len(names)):
        raise UserError(f"{path}: nc does not match the {len(names)} names; correct one of them")
    if "kpt_shape" in document:
        raise UserError(f"{path}: describes keypoints; export the labels as boxes or polygons")
    return _named([class_name(name) for name in names], path)


def _named(names: list[str], path: Path) -> list[str]:
    if not names or not all(names):
        raise UserError(f"{path}: a class has no name; give each one, in the order of their numbers")
    return names


def _texts(value: object, place: str) -> list[str]:
    entries: list[Any] = value if isinstance(value, list) else [value or ""]
    if not all(isinstance(entry, str) for entry in entries):
        raise UserError(f"{place} must be a folder, a text file of photos, or a list of those")
    return [entry.strip() for entry in entries if entry.strip() not in ("", "null", "~")]


def _locate(written: str, folder: Path) -> Path | None:
    """Paths are written for the machine that exported them, and Roboflow's start with a needless "../"."""
    path = PurePosixPath(written.replace("\\", "/"))
    parts = [part for part in path.parts if part not in ("/", "..")]
    # The last two parts stay, or "test/images" would be found in any "images".
    tails = [folder.joinpath(*parts[start:]) for start in range(max(1, len(parts) - 1))]
    return next((each for each in (tails[0], folder / path, *tails[1:]) if each.exists()), None)


def _listed(listing: Path, folder: Path) -> list[Path]:
    return [_locate(line, listing.parent) or _locate(line, folder) or folder / line for line in read_lines(listing)]
