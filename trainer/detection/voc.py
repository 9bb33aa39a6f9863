"""Pascal VOC labels: an XML file for each photo."""

import math
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
from PIL import ExifTags, Image

from edge.arrays import Floats
from edge.engine.boxes import moved
from edge.errors import UserError
from edge.photos.folders import class_name
from edge.text_file import read_bytes
from trainer.detection.labels import MAX_BYTES, BoxedPhoto

CORNERS = ("xmin", "ymin", "xmax", "ymax")
# The EXIF orientations that swap width and height, and how each then mirrors x and y.
SIDEWAYS = {5: (1, 1), 6: (-1, 1), 7: (-1, -1), 8: (1, -1)}


def read_voc(photo: Path, path: Path) -> BoxedPhoto:
    try:
        root = ElementTree.fromstring(read_bytes(path, MAX_BYTES))
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise UserError(f"{path}: cannot be read as XML ({error}); save it again, as UTF-8") from error
    if root.tag.rpartition("}")[2] != "annotation":
        raise UserError(f"{path}: is not a Pascal VOC <annotation>; export the labels again")
    labels, rows = [], []
    for number, animal in enumerate(root.iterfind("{*}object"), 1):
        place = f"{path}, object {number}"
        labels.append(class_name(animal.findtext("{*}name", "")))
        if not labels[-1]:
            raise UserError(f"{place}: has no <name>; give it its class")
        rows.append([*(_number(animal.findtext(f"{{*}}bndbox/{{*}}{key}"), key, place) for key in CORNERS), 0])
    stated_px = [_number(root.findtext(f"{{*}}size/{{*}}{key}") or "0", key, str(path)) for key in ("width", "height")]
    return BoxedPhoto(photo, _upright_shares(np.reshape(rows, (-1, 5)), np.array(stated_px), photo), tuple(labels))


def _number(text: str | None, key: str, place: str) -> float:
    try:
        value = float(text or "")
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise UserError(f"{place}: <{key}> must be a number of pixels, and is {text or 'missing'!r:.40}; correct it")
    return value


def _upright_shares(boxes_px: Floats, stated_px: Floats, photo: Path) -> Floats:
    """Some tools show a phone's photo upright and some as it is stored. The size that they state tells which."""
    try:
        with Image.open(photo) as file:
            stored_px, mirror = np.array(file.size), SIDEWAYS.get(file.getexif().get(ExifTags.Base.Orientation, 1))
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise UserError(f"{photo}: cannot be read as a photo ({error}); replace or remove it") from error
    upright_px = stored_px[::-1] if mirror else stored_px
    if stated_px.min() <= 0:
        stated_px = upright_px
    shares = moved(boxes_px, 1 / stated_px, np.zeros(2))  # so it does no harm if the photo has been shrunk since
    if np.diff(stated_px)[0] * np.diff(upright_px)[0] >= 0:
        return shares
    if not mirror:
        raise UserError(f"{photo}: has been turned since it was labelled; turn it back, or label it again")
    return moved(shares[:, [1, 0, 3, 2, 4]], np.array(mirror), np.less(mirror, 0))
