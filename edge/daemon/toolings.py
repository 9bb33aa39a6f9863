"""The models at work on a line: the one it started with, and those that reloading brings."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing

from edge.camera.photo_folder import PhotoFolder
from edge.config import Config
from edge.core.station import check_for_station
from edge.daemon.job import Job
from edge.engine.classifier import Classifier
from edge.engine.worker import InlineScorer, ThreadedScorer
from edge.errors import UserError
from edge.events import Alarm
from edge.inbox import Inbox
from edge.messages import Crop, Retool

RELOADED_TABLES = {"gate", "sorting", "line"}


class Toolings:
    def __init__(self, job: Job, inbox: Inbox, now_s: Callable[[], float]) -> None:
        self._job, self._inbox, self._now_s = job, inbox, now_s
        self._scorers: dict[int, tuple[InlineScorer, ExitStack]] = {}
        self._loader = ThreadPoolExecutor(1, "reload")
        self._loads: list[Future[tuple[Config, Classifier]]] = []
        self._alarm = Alarm("reload", "Put that right and reload again. The line sorts on as it was.")
        self._add(job.config, job.classifier, ExitStack())

    @property
    def loading(self) -> bool:
        return bool(self._loads)

    def submit(self, crops: Sequence[Crop]) -> None:
        for tooling, (scorer, _) in self._scorers.items():
            scorer.submit([crop for crop in crops if crop.tooling == tooling])

    def reload(self) -> None:
        """Starts to, on another thread: frames do not wait for a model to load."""
        if self._job.reload and len(self._loads) < 2:  # the second has not begun, and will read the newest files
            self._loads.append(self._loader.submit(self._load, self._job.reload))

    def take_loaded(self) -> Retool | None:
        if not (self._loads and self._loads[0].done()):
            return None
        self._inbox.post(*self._alarm.update(None))  # so that a second failure is told too
        try:
            config, classifier = self._loads.pop(0).result()
        except (UserError, OSError) as error:
            self._inbox.post(*self._alarm.update(str(error)))
            return None
        parts = ExitStack()
        self._add(config, parts.enter_context(closing(classifier)), parts)
        return Retool(config, classifier.card, classifier.name)

    def retire(self, oldest_in_use: int) -> None:
        for tooling in [tooling for tooling in self._scorers if tooling < oldest_in_use]:
            self._scorers.pop(tooling)[1].close()

    def close(self) -> None:
        self._loader.shutdown(cancel_futures=True)
        self.retire(max(self._scorers) + 1)

    def _add(self, config: Config, classifier: Classifier, parts: ExitStack) -> None:
        scorer = InlineScorer(classifier, self._inbox, self._now_s)
        if self._job.in_real_time and not isinstance(self._job.source, PhotoFolder):
            threaded = ThreadedScorer(classifier, self._inbox, self._now_s, config.line.budget_ms / 1000)
            scorer = parts.enter_context(closing(threaded))
        self._scorers[max(self._scorers, default=-1) + 1] = (scorer, parts)

    def _load(self, read: Callable[[], tuple[Config, Classifier]]) -> tuple[Config, Classifier]:
        config, classifier = read()
        try:
            _refuse_rewiring(self._job.config, config)
            if isinstance(self._job.source, PhotoFolder):
                check_for_station(config)
        except UserError:
            classifier.close()
            raise
        return config, classifier


def _refuse_rewiring(old: Config, new: Config) -> None:
    def outputs(config: Config) -> set[tuple[str, str | None, int]]:
        return {(gate.name, config.controller_of(gate), gate.channel) for gate in config.gate}

    changed = [f"[{name}]" for name, table in old if name not in RELOADED_TABLES and table != getattr(new, name)]
    changed += [key for key in ("name", "state_dir") if getattr(old.line, key) != getattr(new.line, key)]
    if not outputs(new) <= outputs(old):
        changed.append("a gate's name or channel")
    if changed:
        raise UserError(f"{changed[0]} has changed in line.toml, which takes a restart and not a reload")
