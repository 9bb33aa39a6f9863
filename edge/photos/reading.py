"""A photo file to pixels."""

import warnings
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageOps
from pillow_heif import register_heif_opener

from edge.arrays import Picture
from edge.errors import UserError

SUFFIXES = {".jpg", ".jpeg", ".jfif", ".png", ".webp", ".bmp", ".tif", ".tiff", ".heic", ".heif"}
MAX_PIXELS = 120_000_000
# Rounded corners or a stray clear pixel do not make a photo a cut-out.
CUTOUT_CLEAR_SHARE = 0.02

register_heif_opener()
warnings.simplefilter("ignore", Image.DecompressionBombWarning)  # MAX_PIXELS is the limit that counts


def read_photo(path: Path, least_side_px: int) -> Picture:
    """Upright BGR, or BGRA for a cut-out. A large JPEG is decoded small, down to `least_side_px`."""
    too_large = f"{path}: has more than {MAX_PIXELS // 10**6} megapixels; save a smaller copy"
    try:
        with Image.open(path) as file:
            if file.width * file.height > MAX_PIXELS:
                raise UserError(too_large)
            file.draft(None, (least_side_px, least_side_px))
            image = ImageOps.exif_transpose(file)
    except FileNotFoundError as error:
        raise UserError(f"{path}: no such photo; check the path") from error
    except Image.DecompressionBombError as error:
        raise UserError(too_large) from error
    except (OSError, ValueError, SyntaxError, EOFError) as error:
        raise UserError(f"{path}: cannot be read as a photo ({error}); replace or remove it") from error

    if image.mode.startswith("I"):  # Pillow clips 16-bit grey where it should scale
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.has_transparency_data:
        cutout = cv2.cvtColor(np.asarray(image.convert("RGBA")), cv2.COLOR_RGBA2BGRA)
        if not cutout[..., 3].any():
            raise UserError(f"{path}: is wholly transparent; replace or remove it")
        if np.mean(cutout[..., 3] < 128) >= CUTOUT_CLEAR_SHARE:
            return cutout
    return cv2.cvtColor(np.asarray(image.convert("RGB")), cv2.COLOR_RGB2BGR)
