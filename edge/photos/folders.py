"""A data folder to labelled photos."""

import unicodedata
from dataclasses import dataclass
from pathlib import Path

from edge.errors import UserError
from edge.photos.reading import SUFFIXES

SPLITS = ("train", "val", "test")
SPLIT_NAMES = {"train": "train", "val": "val", "valid": "val", "validation": "val", "test": "test"}


@dataclass(frozen=True)
class Photo:
    path: Path
    label: str
    animal: str  # its folder below the class, or its own file name


def list_splits(data: Path) -> dict[str, list[Photo]]:
    """Photos under "train", "val" and "test". A plain folder of class folders is all "train"."""
    if not data.is_dir():
        raise UserError(f"{data}: no such folder; give one that holds a folder of photos for each class")
    folders = [path for path in _entries(data) if path.is_dir()]
    splits: dict[str, list[Photo]] = {}
    for folder in folders:
        if (split := SPLIT_NAMES.get(folder.name.lower())) and (photos := _list_classes(folder)):
            splits.setdefault(split, []).extend(photos)
    if not splits:
        splits = {"train": _list_classes(data)}
    elif strays := [path for path in folders if path.name.lower() not in SPLIT_NAMES and photos_in(path)]:
        raise UserError(f"{strays[0]}: is beside train/, val/ or test/; move it into one of them, or away")
    if not any(splits.values()):
        raise UserError(f"{data}: no photos found; lay them out as {data / 'CLASS' / 'photo.jpg'}")
    return splits


def photos_in(folder: Path) -> list[Path]:
    found = []
    for path in _entries(folder):
        if path.is_dir():
            found += photos_in(path)
        elif path.suffix.lower() in SUFFIXES:
            found.append(path)
    return found


def class_name(text: str) -> str:
    """macOS spells accents in file names differently from the editor that writes line.toml."""
    return unicodedata.normalize("NFC", text).strip()


def _list_classes(split: Path) -> list[Photo]:
    return [
        Photo(path, class_name(folder.name), path.relative_to(folder).parts[0])
        for folder in _entries(split)
        if folder.is_dir()
        for path in photos_in(folder)
    ]


def _entries(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if not path.name.startswith((".", "__MACOSX")))
