"""Opens all the parts that a job needs, so that whatever is wrong shows before anything moves."""

from contextlib import ExitStack, closing

from edge.camera.photo_folder import PhotoFolder
from edge.camera.source import Source
from edge.core.line import Line
from edge.core.station import Station
from edge.daemon.detecting import InlineDetecting, ThreadedDetecting
from edge.daemon.feed import ClipFeed, Feed, LiveFeed, StationFeed
from edge.daemon.halts import Halts
from edge.daemon.job import Job
from edge.daemon.toolings import Toolings
from edge.errors import UserError
from edge.gates.bank import ReportedGates, WiredGates
from edge.inbox import Inbox
from edge.recording.collector import Collector
from edge.recording.recorder import Recorder
from edge.telemetry.reporter import Reporter
from edge.vision.view import View


class Parts:
    core: Line | Station
    feed: Feed
    recorder: Recorder | None = None
    collector: Collector | None = None
    detecting: InlineDetecting | None = None

    def __init__(self, job: Job, inbox: Inbox, stack: ExitStack) -> None:
        self._job, self._inbox, self._stack = job, inbox, stack
        self.links = stack.enter_context(ExitStack())
        self.gates = WiredGates(job.config, inbox, self.links) if job.drives_gates else ReportedGates(inbox)
        self.halts = Halts(self.gates.links, job.config.line.state_dir if job.owns_state else None)
        if isinstance(job.source, PhotoFolder):
            self._open_station(job.source)
        else:
            self._open_line(job.source)
        self.toolings = stack.enter_context(closing(Toolings(job, inbox, self.feed.now_s)))
        self.reporter = Reporter(job, self.core, inbox, stack)

    def _open_line(self, source: Source) -> None:
        job, inbox, stack, wiring = self._job, self._inbox, self._stack, self.gates.wiring
        card, model = job.classifier.card, job.classifier.name
        self.core = Line(job.config, card, model, source.size_px, wiring, makes_portraits=bool(job.collecting))
        self.feed = self._open_feed(source, self.core.view)
        if job.recording:
            recorder = Recorder(job.recording, job.config, source.size_px, wiring, inbox, job.in_real_time)
            self.recorder = stack.enter_context(closing(recorder))
        if job.collecting:
            self.collector = stack.enter_context(closing(Collector(job.collecting, inbox, job.in_real_time)))

    def _open_feed(self, source: Source, view: View) -> Feed:
        job, inbox = self._job, self._inbox
        if job.detector is None:
            return LiveFeed(source, inbox) if job.in_real_time else ClipFeed(source, inbox)
        if job.in_real_time:
            threaded = self._stack.enter_context(closing(ThreadedDetecting(job.detector, job.config, view, inbox)))
            self.detecting = threaded
            return LiveFeed(source, inbox, threaded.post if threaded.finds else None)
        self.detecting = inline = InlineDetecting(job.detector, job.config, view, inbox)
        return ClipFeed(source, inbox, inline.with_items if inline.finds else None)

    def _open_station(self, folder: PhotoFolder) -> None:
        job = self._job
        for name, wanted in {
            "--record": job.recording,
            "--collect": job.collecting,
            "[detector]": job.detector,
        }.items():
            if wanted:
                raise UserError(f"{name} needs a belt, and the source is a photo folder; leave it out")
        self.core = Station(job.config, job.classifier.card, job.classifier.name, self.gates.wiring.slack_s)
        self.feed = StationFeed(folder, self.core, self._inbox, job.in_real_time)
