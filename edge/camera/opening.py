"""Picks the kind of source from its name. No message repeats a name that could hold a password."""

import os
import re
from functools import partial
from pathlib import Path

from edge.camera.basler import TRANSPORTS, basler_shots
from edge.camera.clip import Clip
from edge.camera.driver import Driver
from edge.camera.gstreamer import csi_pipeline, pipeline_shots
from edge.camera.live import LiveCamera
from edge.camera.photo_folder import PhotoFolder
from edge.camera.rtsp import rtsp_shots
from edge.camera.source import Source
from edge.camera.usb import usb_shots
from edge.command import note
from edge.config import Camera
from edge.errors import UserError

RTSP = re.compile(r"(rtsps?)(://.*)", re.IGNORECASE)
KINDS = "a clip, a photo folder, /dev/video0, rtsp://..., csi:0, basler:usb, basler:gige or a GStreamer pipeline"


def open_source(name: str | int, folder: Path, settings: Camera, realtime: bool) -> Source | PhotoFolder:
    """A relative path starts from `folder`."""
    name = f"/dev/video{name}" if str(name).isdecimal() else str(name)
    path = folder / name
    if is_stored(path):
        return PhotoFolder(path, watching=realtime) if path.is_dir() else Clip(path)
    if camera := _camera(name, settings):
        return LiveCamera(*camera, settings)
    if re.search(r"://|:.*@|=|^(basler|csi)(:|$)", name):
        raise UserError(f"source: is no file, and no kind of camera that is known; give {KINDS}")
    return Clip(path)


def is_stored(path: Path) -> bool:
    """A clip or a folder. Path's own tests would raise on a pipeline that is too long for a file name."""
    return os.path.isfile(path) or os.path.isdir(path)  # noqa: PTH112, PTH113


def _camera(name: str, settings: Camera) -> tuple[str, Driver] | None:
    if match := RTSP.fullmatch(name):
        _refuse_exposure(settings, "on the camera's own web page")
        if settings.delay_ms is None:
            note("[camera] has no delay_ms, so gates would be late by the camera's delay; run: edge-calibrate delay")
        return "the RTSP camera", partial(rtsp_shots, match[1].lower() + match[2])
    if re.match(r"\s*\w+(\s.*)?!", name, re.DOTALL):
        _refuse_exposure(settings, "in the pipeline")
        return "the GStreamer pipeline", partial(pipeline_shots, name)
    if match := re.fullmatch(r"csi:([0-9]+)", name):
        return name, partial(pipeline_shots, csi_pipeline(int(match[1]), settings))
    if match := re.fullmatch(rf"basler:({'|'.join(TRANSPORTS)})(?::([\w-]+))?", name):
        return name, partial(basler_shots, match[1], match[2] or "", settings)
    if name.startswith("/dev/"):
        return name, partial(usb_shots, name, settings)
    return None


def _refuse_exposure(settings: Camera, where: str) -> None:
    if settings.exposure_ms:
        raise UserError(f"[camera] exposure_ms cannot be set on this kind of source; remove it, and set it {where}")
