"""A data folder to boxed photos, in the layouts that labelling tools write."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from edge.errors import UserError
from edge.photos.folders import SPLIT_NAMES, photos_in
from edge.text_file import read_bytes
from trainer.detection.labels import MAX_BYTES, BoxedPhoto, read_lines

MAX_PHOTOS = 50_000
PHOTO_FOLDERS = ("images", "jpegimages", "img", "imgs")
LABEL_FOLDERS = ("labels", "Annotations", "annotations", "Labels")
NAME_FILES = ("classes.txt", "obj.names", "classes.names", "_darknet.labels")
YAML_SUFFIXES = (".yaml", ".yml")


@dataclass(frozen=True)
class BoxedFolder:
    splits: dict[str, list[BoxedPhoto]]  # none is empty
    faults: dict[str, list[UserError]]  # by split: labels that cannot be read
    notes: list[str]  # what else was left out


def holds_boxes(data: Path) -> bool:
    if data.suffix.lower() in YAML_SUFFIXES or not data.is_dir():
        return data.suffix.lower() in YAML_SUFFIXES
    found = ((photo, _label_file(photo)) for photo in photos_in(data))
    # A text file beside a photo may be only a note.
    return any(
        file and (file.suffix == ".xml" or file.parent != photo.parent or _names_file(file, data) or _yaml_in(data))
        for photo, file in found
    )


def list_boxed(data: Path) -> BoxedFolder:
    # Imported late, since `holds_boxes` must work where only classifiers are used and PyYAML is absent.
    from trainer.detection.voc import read_voc
    from trainer.detection.yolo import read_data_yaml, read_names, read_yolo

    described = _yaml_in(data) if data.is_dir() else data
    root = described.parent if described else data
    classes, photos, notes = read_data_yaml(described) if described else ([], {}, [])
    photos = _apart(photos or _by_folder(root))
    if sum(map(len, photos.values())) > MAX_PHOTOS:
        raise UserError(f"{data}: holds over {MAX_PHOTOS:,} photos; train on a part of them")

    folder, names = BoxedFolder({}, {}, notes), {}
    for split, photo in ((split, photo) for split, paths in photos.items() for photo in paths):
        if not (file := _label_file(photo)):
            # It may just not have been labelled yet, and its animals must not be learnt as belt.
            notes.append(f"{photo}: has no label file; give it an empty one if it shows no animal")
            continue
        if file.suffix == ".txt" and file.parent not in names:
            if not (classes or (listing := _names_file(file, root))):
                raise UserError(f"{data}: the classes have no names; add classes.txt, with one name a line")
            names[file.parent] = classes or read_names(listing or root)
        try:
            boxed = read_yolo(photo, file, names[file.parent]) if file.suffix == ".txt" else read_voc(photo, file)
            folder.splits.setdefault(split, []).append(boxed)
        except UserError as error:
            folder.faults.setdefault(split, []).append(error)
    if not folder.splits:
        causes = [*(str(faults[0]) for faults in folder.faults.values()), *notes]
        raise UserError(causes[0] if causes else f"{data}: no labelled photos found; check the path")
    return folder


def _yaml_in(folder: Path) -> Path | None:
    files = sorted(path for path in folder.glob("[!.]*") if path.suffix.lower() in YAML_SUFFIXES)
    usual = [path for path in files if path.stem.lower() in ("data", "dataset")]
    files = usual or [path for path in files if b"names" in read_bytes(path, MAX_BYTES)]
    if len(files) > 1:
        raise UserError(f"{folder}: holds {files[0].name} and {files[1].name}; give the one that you mean as DATA")
    return files[0] if files else None


def _by_folder(root: Path) -> dict[str, list[Path]]:
    """Split by VOC's lists, or by a folder such as train/ anywhere on the way to a photo."""
    listed = {
        line: SPLIT_NAMES[listing.stem]
        for listing in sorted(root.glob("**/ImageSets/Main/*.txt"))
        if listing.stem in SPLIT_NAMES
        for line in read_lines(listing)
    }
    splits: dict[str, list[Path]] = {}
    for photo in photos_in(root):
        named = (SPLIT_NAMES.get(part.lower()) for part in photo.relative_to(root).parent.parts)
        splits.setdefault(listed.get(photo.stem) or next(filter(None, named), "train"), []).append(photo)
    return splits


def _apart(splits: dict[str, list[Path]]) -> dict[str, list[Path]]:
    """Tools that insist on three splits are often given the same photos for two."""
    taken: set[Path] = set()
    apart = {}
    for split in ("train", "test", "val"):
        fresh = {photo.resolve(): photo for photo in splits.get(split, [])}
        apart[split] = [photo for place, photo in fresh.items() if place not in taken]
        taken |= fresh.keys()
    return apart


def _label_file(photo: Path) -> Path | None:
    files = (folder / f"{photo.stem}{suffix}" for folder in _label_folders(photo.parent) for suffix in (".txt", ".xml"))
    return next((file for file in files if file.is_file()), None)


def _label_folders(folder: Path) -> Iterator[Path]:
    yield folder
    parts = folder.parts
    for at in reversed(range(len(parts))):
        if parts[at].lower() in PHOTO_FOLDERS:
            yield from (Path(*parts[:at], name, *parts[at + 1 :]) for name in LABEL_FOLDERS)


def _names_file(label_file: Path, root: Path) -> Path | None:
    """The nearest, from the label file's folder up to the root."""
    folders = [label_file.parent, *(folder for folder in label_file.parents if folder.is_relative_to(root))]
    return next((folder / name for folder in folders for name in NAME_FILES if (folder / name).is_file()), None)
