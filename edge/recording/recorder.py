"""Keeps the newest part of a run, within a quota."""

import itertools
import math
from contextlib import ExitStack, suppress
from dataclasses import asdict, dataclass, replace
from typing import Any, BinaryIO

from edge.config import Config
from edge.daemon.job import Keeping
from edge.events import Alarm, ItemEvent
from edge.inbox import Inbox
from edge.messages import Frame, Halt, Observation, Retool, Scores, Step
from edge.recording.segments import Entry, Header, from_jpeg, segment_numbers, segment_path, to_jpeg, what_decides
from edge.recording.spool import Spool
from edge.sorting.wiring import Wiring

SEGMENTS = 10  # in a full quota
RETRY_S = 5


@dataclass(frozen=True)
class _Page:
    number: int
    entry: Entry
    jpeg: bytes
    header: Header  # for a segment that starts here


class Recorder:
    def __init__(
        self, keeping: Keeping, config: Config, size_px: tuple[int, int], wiring: Wiring, inbox: Inbox, live: bool
    ) -> None:
        self._header = Header(
            continues=False, from_start=True, config=what_decides(config), size_px=size_px, wiring=wiring, halt=Halt()
        )
        self._page_numbers = itertools.count()
        self._newest_pulse_id = 0
        self._jpeg = b""
        self._shelf = _Shelf(keeping)
        alarm = Alarm("record", "Make room on the disk, or record to a faster one. Sorting goes on.")
        self._spool = Spool(self._shelf.write, alarm, inbox, live)

    def as_recorded(self, frame: Frame) -> Frame:
        """The core is shown the picture as it will be stored, so that a replay sees just the same."""
        self._jpeg = to_jpeg(frame.picture)
        picture = from_jpeg(self._jpeg)
        assert picture is not None
        return replace(frame, picture=picture)

    def add(self, observation: Observation, step: Step) -> None:
        jpeg, self._jpeg = self._jpeg, b""
        new = [command for command in step.commands if command.pulse_id > self._newest_pulse_id]
        self._newest_pulse_id = new[-1].pulse_id if new else self._newest_pulse_id
        entry = Entry(
            kind=type(observation).__name__,  # type: ignore[arg-type]  # Entry checks it
            fields=_fields(observation),
            jpeg_bytes=len(jpeg),
            view_ids=[crop.view_id for crop in step.crops],
            new_pulses=[(command.gate.name, command.pulse_id) for command in new],
            items=[event for event in step.events if isinstance(event, ItemEvent)],
        )
        self._spool.put(_Page(next(self._page_numbers), entry, jpeg, self._header))
        if isinstance(observation, Halt):
            self._header = self._header.model_copy(update={"halt": observation})
        elif isinstance(observation, Retool):
            self._header = self._header.model_copy(update={"config": entry.fields})

    def close(self) -> None:
        self._spool.close()
        self._shelf.close()


def _fields(observation: Observation) -> dict[str, Any]:
    match observation:
        case Frame() if observation.items_mm is not None:
            return {"time_s": observation.time_s, "items_mm": [each.tolist() for each in observation.items_mm]}
        case Frame():
            return {"time_s": observation.time_s}
        case Scores():
            return {"view_id": observation.view_id, "time_s": observation.time_s, "shed": observation.answer is None}
        case Retool():
            return what_decides(observation.config)
    return asdict(observation)


class _Shelf:
    """The segment being written, and the older ones that make way for it."""

    def __init__(self, keeping: Keeping) -> None:
        self._folder, self._quota_bytes = keeping.folder, keeping.quota_bytes
        self._folder.mkdir(parents=True, exist_ok=True)
        self._files = ExitStack()
        self._open: tuple[BinaryIO, BinaryIO] | None = None
        self._written_bytes = 0
        self._next_page = 0
        self._now_s, self._retry_s = 0.0, -math.inf

    def write(self, page: _Page) -> bool:
        self._now_s = page.entry.fields.get("time_s", self._now_s)
        if self._now_s < self._retry_s:
            return False
        unbroken = page.number == self._next_page
        try:
            if not (self._open and unbroken) or self._written_bytes > self._quota_bytes // SEGMENTS:
                marks = {"continues": unbroken and page.number > 0, "from_start": page.number == 0}
                self._start_segment(page.header.model_copy(update=marks))
            assert self._open
            log, frames = self._open
            line = page.entry.model_dump_json(exclude_defaults=True).encode() + b"\n"
            self._written_bytes += frames.write(page.jpeg) + log.write(line)
        except OSError:
            self.close()
            self._retry_s = self._now_s + RETRY_S
            raise
        self._next_page = page.number + 1
        return True

    def close(self) -> None:
        self._open = None
        with suppress(OSError):  # a replay copes with a torn end
            self._files.close()

    def _start_segment(self, header: Header) -> None:
        self._open = None
        self._files.close()
        numbers = segment_numbers(self._folder)
        room_bytes = self._quota_bytes - 2 * self._quota_bytes // SEGMENTS  # the last frame runs over
        for number in reversed(numbers):
            files = [segment_path(self._folder, number).with_suffix(suffix) for suffix in (".jsonl", ".mjpeg")]
            room_bytes -= sum(path.stat().st_size for path in files if path.exists())
            for path in files if room_bytes < 0 else ():
                path.unlink(missing_ok=True)
        path = segment_path(self._folder, max(numbers, default=0) + 1)
        frames = self._files.enter_context(path.with_suffix(".mjpeg").open("wb"))
        log = self._files.enter_context(path.open("wb"))
        self._written_bytes = log.write(header.model_dump_json().encode() + b"\n")
        self._open = (log, frames)
