"""Saves the belt's animals as a training set: a folder for each class, and in it a folder for each animal."""

import itertools
import shutil
import uuid
from datetime import datetime, timezone

import cv2

from edge.daemon.job import Collecting
from edge.errors import UserError
from edge.events import Alarm
from edge.inbox import Inbox
from edge.messages import Portrait
from edge.photos.folders import SPLIT_NAMES
from edge.recording.spool import Spool

UNLABELLED = "unlabelled"
DOUBTS = ("unsure", "unknown")  # of the model's; a clump or a late item teaches it nothing


def check_label(label: str) -> None:
    if label != _folder_name(label) or label.lower() in SPLIT_NAMES or not 0 < len(label.encode()) <= 100:
        raise UserError(f"--label {label!r:.60} cannot name a class folder; use a short, plain name such as trout")


class Collector:
    def __init__(self, wanted: Collecting, inbox: Inbox, in_real_time: bool) -> None:
        self._wanted = wanted
        wanted.folder.mkdir(parents=True, exist_ok=True)
        self._used_bytes = sum(path.stat().st_size for path in wanted.folder.rglob("*.png"))
        self._run = f"{datetime.now(timezone.utc):%Y%m%d-%H%M}-{uuid.uuid4().hex[:6]}"
        self._numbers = itertools.count(1)
        alarm = Alarm("collect", "Make room, or raise --quota-mb, and start again. Sorting goes on.")
        self._spool = Spool(self._save, alarm, inbox, in_real_time)

    def add(self, portrait: Portrait) -> None:
        if portrait.doubt in DOUBTS or (portrait.doubt != "touching" and not self._wanted.only_doubtful):
            self._spool.put(portrait)

    def close(self) -> None:
        self._spool.close()

    def _save(self, portrait: Portrait) -> bool:
        folder, quota_bytes = self._wanted.folder, self._wanted.quota_bytes
        files = [cv2.imencode(".png", cutout)[1].tobytes() for cutout in portrait.cutouts]
        self._used_bytes += sum(map(len, files))
        if self._used_bytes > quota_bytes:
            raise UserError(
                f"{folder} has reached its quota of {quota_bytes // 10**6} MB, so nothing more is collected"
            )
        name = f"{self._run}-{next(self._numbers):06}" + (f"-{portrait.doubt}" if portrait.doubt in DOUBTS else "")
        home = folder / _folder_name(self._wanted.label or portrait.label or UNLABELLED)
        draft = home / f".{name}"  # hidden from edge-train until it is whole
        try:
            draft.mkdir(parents=True)
            for number, content in enumerate(files, 1):
                (draft / f"{number}.png").write_bytes(content)
            draft.rename(home / name)
        except OSError:
            self._used_bytes -= sum(map(len, files))
            shutil.rmtree(draft, ignore_errors=True)
            raise
        return True


def _folder_name(label: str) -> str:
    return "".join(letter if letter.isprintable() and letter != "/" else "_" for letter in label).lstrip(". ").rstrip()
