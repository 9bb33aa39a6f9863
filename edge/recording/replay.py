"""Plays a recording to the core again, with the same model or another.

Scores and the controller's reports arrive when they did on the line, so that what was late or failed then
does again. A crop or pulse that the line never made is answered at once, as by perfect parts.
"""

import itertools
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import TypeAdapter, ValidationError

from edge import messages
from edge.config import Config
from edge.core.line import Line
from edge.engine.classifier import Classifier
from edge.engine.worker import InlineScorer
from edge.errors import UserError
from edge.events import ItemEvent
from edge.gates.bank import ReportedGates
from edge.inbox import Inbox
from edge.messages import Frame, Observation, PulseReport, Retool, Scores, Step
from edge.recording.segments import Entry, Header, from_jpeg, read_entries, read_header, segment_path

PLAIN_KINDS: dict[str, TypeAdapter[Observation]] = {
    kind: TypeAdapter(getattr(messages, kind)) for kind in ("Split", "EncoderCount", "Halt", "Tick", "Drain", "End")
}
REPORT = TypeAdapter(PulseReport)

Tool = Callable[[Config], tuple[Config, Classifier]]  # from the recorded config to what the replay goes by


@dataclass
class Stretch:
    """An unbroken part of one run."""

    first_segment: int
    from_start: bool
    start_s: float | None = None
    end_s: float = 0
    finished: bool = False
    recorded: list[ItemEvent] = field(default_factory=list)
    replayed: list[ItemEvent] = field(default_factory=list)


def replay(folder: Path, tool: Tool, numbers: Iterable[int]) -> list[Stretch]:
    players: list[_Player] = []
    last_number = None
    for number in numbers:
        path = segment_path(folder, number)
        if (header := read_header(path)) is None:
            continue
        try:
            if not (header.continues and last_number == number - 1):
                players.append(_Player(number, header, tool))
            for entry, jpeg in read_entries(path):
                players[-1].play(entry, jpeg)
        except (ValidationError, KeyError) as error:
            raise UserError(f"{path}: is damaged; delete it") from error
        last_number = number
    if not players:
        raise UserError(f"{folder}: holds no recording; make one with edge-run --record")
    return [player.stretch for player in players]


class _Player:
    def __init__(self, number: int, header: Header, tool: Tool) -> None:
        self.stretch = Stretch(number, header.from_start)
        self._tool, self._size_px = tool, header.size_px
        config, classifier = tool(Config.model_validate(header.config))
        self._line = Line(config, classifier.card, classifier.name, header.size_px, header.wiring)
        self._line.advance(header.halt)
        self._inbox = Inbox()
        self._scorer = InlineScorer(classifier, self._inbox, lambda: self.stretch.end_s)
        self._gates = ReportedGates(self._inbox)
        self._scores: dict[int, Scores] = {}  # by the recorded view that each stands for
        self._pulse_ids: dict[int, int] = {}  # recorded to replayed
        self._recorded_pulses: set[int] = set()  # replayed ids
        self._newest_pulse_id = 0

    def play(self, entry: Entry, jpeg: bytes) -> None:
        stretch = self.stretch
        stretch.end_s = max(stretch.end_s, entry.fields.get("time_s", 0))
        stretch.start_s = stretch.start_s if stretch.start_s is not None else entry.fields.get("time_s")
        stretch.recorded += entry.items
        if observation := self._observation(entry.kind, entry.fields, jpeg):
            self._act_on(self._line.advance(observation), entry)
        stretch.finished = self._line.finished

    def _observation(self, kind: str, fields: dict[str, Any], jpeg: bytes) -> Observation | None:
        match kind:
            case "Frame":
                picture = from_jpeg(jpeg) if jpeg else None
                sound = picture is not None and picture.shape[1::-1] == self._size_px
                items_mm = tuple(map(np.array, fields["items_mm"])) if "items_mm" in fields else None
                return Frame(picture, fields["time_s"], items_mm) if sound and picture is not None else None
            case "Scores":
                scores = self._scores.pop(fields["view_id"], None)
                return scores and Scores(scores.view_id, None if fields["shed"] else scores.answer, fields["time_s"])
            case "PulseReport":
                report = REPORT.validate_python(fields)
                pulse_id = self._pulse_ids.pop(report.pulse_id, None)
                return replace(report, pulse_id=pulse_id) if pulse_id else None
            case "Retool":
                config, classifier = self._tool(Config.model_validate(fields))
                return Retool(config, classifier.card, classifier.name)
        return PLAIN_KINDS[kind].validate_python(fields)

    def _act_on(self, step: Step, entry: Entry | None) -> None:
        self.stretch.replayed += [event for event in step.events if isinstance(event, ItemEvent)]
        self._scorer.submit(step.crops)
        scores = [mail for mail in self._inbox.take() if isinstance(mail, Scores)]
        if entry and len(entry.view_ids) == len(scores):
            self._scores |= dict(zip(entry.view_ids, scores, strict=True))
            scores = []

        recorded = dict(entry.new_pulses if entry else ())
        for command in step.commands:
            if command.pulse_id > self._newest_pulse_id and command.gate.name in recorded:
                self._pulse_ids[recorded.pop(command.gate.name)] = command.pulse_id
                self._recorded_pulses.add(command.pulse_id)
            self._newest_pulse_id = max(self._newest_pulse_id, command.pulse_id)
        unrecorded = [command for command in step.commands if command.pulse_id not in self._recorded_pulses]
        self._gates.send(unrecorded, self.stretch.end_s)
        for reply in itertools.chain(scores, self._inbox.take()):
            if isinstance(reply, Scores | PulseReport):
                self._act_on(self._line.advance(reply), None)
