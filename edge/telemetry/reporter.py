"""All that a running line tells the world, behind the two calls that the frame loop makes."""

import hashlib
from collections.abc import Iterable
from contextlib import ExitStack, closing
from pathlib import Path

from edge.camera.photo_folder import PhotoFolder
from edge.core.line import Line
from edge.core.station import Station
from edge.daemon.job import Job
from edge.errors import UserError
from edge.events import Event, HealthEvent, SummaryEvent
from edge.inbox import Inbox
from edge.messages import Frame, Observation, Retool, Snapshot, Tick
from edge.telemetry.broker import Broker, read_broker
from edge.telemetry.courier import Courier
from edge.telemetry.event_file import EventFile
from edge.telemetry.journal import Journal
from edge.telemetry.outbox import Outbox
from edge.telemetry.pictures import Pictures
from edge.telemetry.publisher import Publisher, Sink
from edge.telemetry.tally import Tally
from edge.telemetry.terminal import Terminal
from edge.telemetry.video import Annotator
from edge.telemetry.vitals import LatencyWatch, Vitals


class Reporter:
    def __init__(self, job: Job, core: Line | Station, inbox: Inbox, stack: ExitStack) -> None:
        self._core, self._inbox = core, inbox
        line = job.config.line
        broker = read_broker(job.mqtt) if job.mqtt else None
        self._tally = Tally(line.budget_ms)
        self._latency = LatencyWatch()
        self._outbox: Outbox | None = None
        if job.mqtt and broker:
            outbox = Outbox(_outbox_path(job, broker), job.mqtt.outbox_mb * 1_000_000)
            self._outbox = stack.enter_context(closing(outbox))
        self._annotator = _open_annotator(job, core, stack)
        file = stack.enter_context(closing(EventFile(job.events_path))) if job.events_path else None
        self._pictures = Pictures(line.name) if job.mqtt and job.mqtt.pictures else None
        self._vitals: Vitals | None = None
        if job.in_real_time:
            folders = [line.state_dir, file.folder] if file and file.folder else [line.state_dir]
            self._vitals = stack.enter_context(closing(Vitals(folders, inbox)))

        # They close in reverse: the journal's last events reach the outbox before the courier drains it.
        sinks: list[Sink] = [self._tally, self._pictures] if self._pictures else [self._tally]
        if job.mqtt and broker and self._outbox:
            pictures = self._pictures.take if self._pictures else tuple
            courier = Courier(broker, job.mqtt.read_back, line.name, self._outbox, inbox, pictures)
            sinks.append(stack.enter_context(closing(courier)))
        if self._outbox or file:
            sinks.append(stack.enter_context(closing(Journal(line.name, self._outbox, file, inbox))))
        terminal = Terminal(self._tally, job.title, job.source.frame_count, job.in_real_time)
        self._publisher = Publisher([*sinks, stack.enter_context(closing(terminal))])

    def publish(self, events: Iterable[Event]) -> None:
        self._publisher.publish(events)

    def observe(self, observation: Observation) -> None:
        """Called once the core has taken it in."""
        match observation:
            case Frame() if isinstance(self._core, Line):
                self._tally.count_frame()
                if self._annotator:
                    self._annotator.add(observation)
                if self._pictures:
                    self._pictures.see_frame(observation, self._core)
            case Snapshot():
                self._tally.count_frame()
                if self._pictures:
                    self._pictures.see_photo(observation)
            case Retool():
                self._tally.budget_ms = observation.config.line.budget_ms
            case Tick():
                if health := self._tally.tick(observation.time_s, self._inbox.dropped_frames, self._core.speed_mm_s):
                    self._report(health)

    def summary(self) -> SummaryEvent:
        return self._tally.summary()

    def _report(self, health: HealthEvent) -> None:
        if vitals := self._vitals:
            measured = {"temperature_c": vitals.temperature_c, "disk_free_mb": vitals.disk_free_mb}
            if outbox := self._outbox:
                measured |= {"outbox_depth": outbox.depth, "outbox_dropped": outbox.dropped}
            health = health.model_copy(update=measured)
        self.publish([health, *self._latency.check(health)])


def _outbox_path(job: Job, broker: Broker) -> Path:
    """The config's broker has one outbox, whatever its address becomes. Any other broker has its own."""
    other = "-" + hashlib.sha256(f"{broker.host}:{broker.port}".encode()).hexdigest()[:8]
    return job.config.line.state_dir / f"outbox{'' if job.mqtt == job.config.mqtt else other}.sqlite"


def _open_annotator(job: Job, core: Line | Station, stack: ExitStack) -> Annotator | None:
    if not job.annotate_path:
        return None
    if isinstance(job.source, PhotoFolder) or isinstance(core, Station):
        raise UserError("--annotate: a photo folder makes no video; leave it out")
    annotator = Annotator(job.annotate_path, core, job.source.size_px, job.source.fps, job.in_real_time)
    return stack.enter_context(closing(annotator))
