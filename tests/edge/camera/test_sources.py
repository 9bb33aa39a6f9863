import itertools
import subprocess
import threading
import time

import cv2
import numpy as np
import pytest

from edge.camera import usb
from edge.camera.clip import Clip
from edge.config import Camera
from edge.errors import UserError
from edge.inbox import Inbox
from edge.messages import End, Frame


def convert(clip, out, *options):
    subprocess.run(["ffmpeg", "-loglevel", "error", "-t", "1", "-i", clip, *options, out], check=True)
    return Clip(out)


def test_a_clip_with_a_variable_rate_keeps_its_own_times(filmed, tmp_path):
    clip = convert(filmed[0], tmp_path / "v.mkv", "-vf", "select='not(between(n,3,8))'", "-fps_mode", "vfr")
    times_s = [frame.time_s for frame in clip.frames(threading.Event())]
    assert times_s[:5] == pytest.approx(np.array([0, 1, 2, 9, 10]) / 30, abs=0.002)


def test_a_phone_clip_is_turned_upright(filmed, tmp_path):
    clip = convert(filmed[0], tmp_path / "r.mp4", "-c", "copy", "-metadata:s:v", "rotate=90")
    assert clip.size_px == filmed[1].size_px[::-1]


def test_a_cut_off_clip_gives_what_it_has_and_says_so(filmed, tmp_path, capsys):
    path = tmp_path / "c.mp4"
    subprocess.run(["ffmpeg", "-v", "error", "-i", filmed[0], "-c", "copy", "-movflags", "faststart", path], check=True)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert 30 < len(list(Clip(path).frames(threading.Event()))) < 120
    assert "cut off" in capsys.readouterr().err


def test_a_frame_that_waits_is_replaced_by_the_newer_and_counted():
    inbox, old, new = Inbox(), Frame(None, 0), Frame(None, 1)
    inbox.post(old, End(), new)
    assert (inbox.take(), inbox.dropped_frames) == ([End(), new], 1)


class StandInDriver:
    """No camera is at hand. Frames are stamped 50 ms before they are read, and the fourth read fails."""

    def __init__(self):
        self.reads = self.opens = 0

    def open(self, *_):
        self.opens += 1
        return self

    def read(self):
        self.reads += 1
        return self.reads != 4, np.zeros((48, 64, 3), np.uint8)

    def get(self, what):
        return 1000 * time.monotonic() - 50 if what == cv2.CAP_PROP_POS_MSEC else 30

    def set(self, *_):
        pass

    def release(self):
        pass


@pytest.fixture
def driver(monkeypatch):
    driver = StandInDriver()
    monkeypatch.setattr(usb, "open_capture", driver.open)
    monkeypatch.setattr(usb, "REOPEN_S", 0)
    return driver


def test_a_usb_camera_is_stamped_at_capture_and_reopened_when_it_fails(driver):
    camera = usb.UsbCamera("device", Camera())
    frames = list(itertools.islice(camera.frames(threading.Event()), 5))
    assert (driver.opens, frames[0].time_s) == (2, 0)
    assert camera.age_s(frames[-1]) >= 0.05


def test_a_camera_that_ignores_the_size_asked_of_it_is_refused(driver):
    with pytest.raises(UserError, match=r"gives \[64, 48\]"):
        usb.UsbCamera("device", Camera(size_px=(1280, 720)))
