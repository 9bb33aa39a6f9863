"""The shell around the core: it carries observations in and steps out."""

import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import cv2

from edge.annotate import Annotator
from edge.camera.photo_folder import PhotoFolder
from edge.camera.source import Source
from edge.config import Config
from edge.engine.classifier import Classifier
from edge.engine.worker import InlineScorer, ThreadedScorer
from edge.errors import UserError
from edge.events import Event, StatusEvent, SummaryEvent
from edge.feed import ClipFeed, Feed, LiveFeed, StationFeed
from edge.gates.bank import GateBank, ReportedGates, WiredGates
from edge.inbox import Inbox
from edge.line import Line
from edge.messages import Frame, Snapshot, Tick
from edge.station import Station
from edge.telemetry.event_file import EventFile
from edge.telemetry.mqtt import Broker, MqttSink
from edge.telemetry.publisher import Publisher, Sink
from edge.telemetry.tally import Tally
from edge.telemetry.terminal import Terminal


@dataclass(frozen=True)
class Job:
    config: Config
    classifier: Classifier
    source: Source | PhotoFolder
    in_real_time: bool
    drives_gates: bool
    broker: Broker | None = None
    events_path: Path | None = None
    annotate_path: Path | None = None


class Daemon:
    """Making one opens every connection, so that whatever is wrong shows before anything moves."""

    def __init__(self, job: Job, stack: ExitStack) -> None:
        cv2.setNumThreads(1)  # on pictures this small its pool costs more than it saves
        self.stop = threading.Event()  # set it to take no more frames and let the items in flight finish
        self._inbox = Inbox()
        self._annotator: Annotator | None = None
        self._core: Line | Station
        self._feed: Feed
        self._scorer: InlineScorer
        if isinstance(job.source, PhotoFolder):
            self._set_up_station(job, job.source)
        else:
            self._set_up_line(job, job.source, stack)
        self._links = stack.enter_context(ExitStack())
        self._gates: GateBank = (
            WiredGates(job.config, self._inbox, self._links) if job.drives_gates else ReportedGates(self._inbox)
        )
        self._tally = Tally()
        self._publisher = Publisher([self._tally, *self._open_sinks(job, stack)])

    def run(self) -> SummaryEvent:
        self._publisher.publish([StatusEvent(status="running")])
        try:
            self._loop()
        finally:
            self._links.close()  # the gates first, since the broker may keep us waiting
            self._publisher.publish([self._tally.summary(), StatusEvent(status="stopped")])
        return self._tally.summary()

    def _loop(self) -> None:
        for mail in self._feed:
            if isinstance(mail, Exception):
                raise mail
            if isinstance(mail, Event):
                self._publisher.publish([mail])
                continue
            step = self._core.advance(mail)
            self._scorer.submit(step.crops)
            self._gates.send(step.commands, self._feed.now_s())
            self._publisher.publish(step.events)
            if isinstance(mail, Frame | Snapshot):
                self._tally.count_frame()
                if self._annotator and isinstance(mail, Frame):
                    self._annotator.add(mail)
            elif isinstance(mail, Tick):
                health = self._tally.tick(mail.time_s, self._inbox.dropped_frames, self._core.speed_mm_s)
                self._publisher.publish(health)
            if self._core.finished:
                return

    def _set_up_line(self, job: Job, source: Source, stack: ExitStack) -> None:
        classifier, inbox = job.classifier, self._inbox
        self._core = line = Line(job.config, classifier.card, classifier.name, source.size_px)
        if job.in_real_time:
            self._feed = LiveFeed(source, inbox, self.stop)
            scorer = ThreadedScorer(classifier, inbox, self._feed.now_s, job.config.line.budget_ms / 1000)
            self._scorer = stack.enter_context(closing(scorer))
        else:
            self._feed = ClipFeed(source, inbox, self.stop)
            self._scorer = InlineScorer(classifier, inbox, self._feed.now_s)
        if job.annotate_path:
            annotator = Annotator(job.annotate_path, line, source.size_px, source.fps, job.in_real_time)
            self._annotator = stack.enter_context(closing(annotator))

    def _set_up_station(self, job: Job, folder: PhotoFolder) -> None:
        if job.annotate_path:
            raise UserError("--annotate: a photo folder makes no video; leave it out")
        card = job.classifier.card
        self._core = station = Station(job.config, card, job.classifier.name)
        self._feed = StationFeed(folder, station, self._inbox, self.stop, job.in_real_time, card.photo_side_px)
        self._scorer = InlineScorer(job.classifier, self._inbox, self._feed.now_s)

    def _open_sinks(self, job: Job, stack: ExitStack) -> Iterator[Sink]:
        name = job.config.line.name
        if job.events_path:
            yield stack.enter_context(closing(EventFile(job.events_path, self._inbox)))
        if job.broker:
            yield stack.enter_context(closing(MqttSink(job.broker, name, self._inbox)))
        moving = "driving gates" if job.drives_gates else "moving nothing"
        title = f"{name}: {job.classifier.name} on {job.classifier.runtime.name}, {moving}"
        yield stack.enter_context(closing(Terminal(self._tally, title, job.source.frame_count, job.in_real_time)))


def run_daemon(job: Job) -> SummaryEvent:
    with ExitStack() as stack:
        daemon = Daemon(job, stack)
        with _stopping_on_signals(daemon.stop):
            return daemon.run()


@contextmanager
def _stopping_on_signals(stop: threading.Event) -> Iterator[None]:
    """The first Ctrl-C or SIGTERM lets the items on the belt finish, and the second ends at once."""

    def handle(*_: object) -> None:
        if stop.is_set():
            raise KeyboardInterrupt
        stop.set()

    before = {number: signal.signal(number, handle) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
