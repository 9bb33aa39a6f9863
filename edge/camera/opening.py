"""Picks the kind of source from its name."""

from pathlib import Path

from edge.camera.clip import Clip
from edge.camera.photo_folder import PhotoFolder
from edge.camera.source import Source
from edge.camera.usb import UsbCamera
from edge.config import Camera
from edge.errors import UserError


def open_source(name: str | int, folder: Path, settings: Camera, realtime: bool) -> Source | PhotoFolder:
    """A relative path starts from `folder`."""
    name = str(name)
    if name.isdecimal():
        return UsbCamera(f"/dev/video{name}", settings)
    if name.startswith(("/dev/video", "/dev/v4l/")) or Path(name).is_char_device():
        return UsbCamera(name, settings)
    if "://" in name or " ! " in name:  # not repeated in the message, as it may hold a password
        raise UserError("source: network cameras and pipelines are not supported; give a clip, photos or a USB camera")
    path = folder / name
    return PhotoFolder(path, watching=realtime) if path.is_dir() else Clip(path)
