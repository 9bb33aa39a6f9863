"""Opens OpenCV's video input quietly: its failures are reported in our own words."""

import os

import cv2


def open_capture(source: str | int, backend: int, settings: dict[int, int]) -> cv2.VideoCapture:
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
    return cv2.VideoCapture(source, backend, [number for setting in settings.items() for number in setting])
