"""The core of a photo station, where a person feeds one animal at a time. Like the line's, it is pure."""

import itertools

from edge.config import LINK_DELAY_S, Config, Gate
from edge.engine.card import Card
from edge.engine.preprocess import crop_photo
from edge.errors import UserError
from edge.events import Alarm, GateEvent, ItemEvent, Reason
from edge.messages import (
    Crop,
    Drain,
    End,
    GateCommand,
    Halt,
    Observation,
    PulseReport,
    Retool,
    Scores,
    Snapshot,
    Step,
    Tick,
)
from edge.sorting.ballot import Ballot
from edge.sorting.item import Verdict, item_event
from edge.sorting.pulse import is_overdue, was_fulfilled

UNREADABLE = Verdict(label=None, confidence=0, doubt="fault", latency_ms=0, views=0)


def check_for_station(config: Config) -> None:
    for gate in config.gate:
        if gate.length_mm or gate.lane_mm:
            raise UserError(f'gate "{gate.name}": a photo shows no size or lane; remove length_mm and lane_mm')


class Station:
    speed_mm_s = 0.0

    def __init__(self, config: Config, card: Card, model: str, slack_s: float = 0) -> None:
        check_for_station(config)
        self._tools = self.next_tooling = Retool(config, card, model)
        self._slack_s = slack_s
        self._tooling = self._toolings = 0
        self._paused = False
        self._ids = itertools.count(1)
        self._snapshot: Snapshot | None = None
        self._ballot = Ballot(card, config.line.budget_ms, 0)
        self._command: GateCommand | None = None
        self._shut_s = 0.0
        self._ended = False
        self._alarm = Alarm("photo", "Take the photo again.")

    @property
    def busy(self) -> bool:
        """The next photo must wait."""
        return self._snapshot is not None

    @property
    def healthy(self) -> bool:
        return not self._paused

    @property
    def oldest_tooling(self) -> int:
        return self._tooling if self.busy else self._toolings

    @property
    def finished(self) -> bool:
        return self._ended and not self.busy

    def advance(self, observation: Observation) -> Step:
        match observation:
            case Snapshot() if not (self._paused or self._ended):
                return self._look(observation)
            case Scores():
                self._ballot.vote(observation.answer, observation.time_s)
            case PulseReport() if self._command and observation.pulse_id == self._command.pulse_id:
                return self._confirm(self._command, observation)
            case Tick() if self.busy:
                return self._tick(observation.time_s)
            case Halt():
                self._paused = observation.paused
            case Retool():
                self.next_tooling, self._toolings = observation, self._toolings + 1
            case Drain() | End():
                self._ended = True
        return Step()

    def _look(self, snapshot: Snapshot) -> Step:
        self._snapshot, self._tooling = snapshot, self._toolings
        self._tools = self.next_tooling
        self._ballot = Ballot(self._tools.card, self._tools.config.line.budget_ms, snapshot.time_s)
        step = Step(events=self._alarm.update(snapshot.problem))
        if snapshot.picture is None:
            self._ballot.verdict = UNREADABLE
        else:
            self._ballot.ask(snapshot.time_s)
            step.crops.append(
                Crop(next(self._ids), crop_photo(snapshot.picture, self._tools.card.crop), tooling=self._tooling)
            )
        return step

    def _tick(self, time_s: float) -> Step:
        if self._command:
            return Step(events=[self._settle("fault")]) if is_overdue(self._command, time_s) else Step()
        self._ballot.tick(time_s, more_views_possible=False)
        if (verdict := self._ballot.verdict) is None:
            return Step()
        gate = next((gate for gate in self._tools.config.gate if verdict.label in gate.classes), None)
        if verdict.doubt or gate is None:
            return Step(events=[self._settle(verdict.doubt or "no_route")])
        if self._paused:
            return Step(events=[self._settle("fault")])
        open_s = max(time_s + 2 * LINK_DELAY_S, self._shut_s) + self._slack_s
        close_s = open_s + (gate.open_ms + self._tools.config.station.hold_ms) / 1000
        self._command = GateCommand(next(self._ids), gate, open_s, close_s)
        self._shut_s = close_s + gate.close_ms / 1000 + self._slack_s
        return Step(commands=[self._command])

    def _confirm(self, command: GateCommand, report: PulseReport) -> Step:
        if (span_s := report.span_s) is None:
            return Step(events=[self._settle("fault")])
        opening = GateEvent(gate=command.gate.name, open_s=span_s[0], close_s=span_s[1])
        return Step(events=[opening, self._settle(command.gate if was_fulfilled(command, report) else "fault")])

    def _settle(self, fate: Gate | Reason) -> ItemEvent:
        snapshot, verdict = self._snapshot, self._ballot.verdict
        assert snapshot and verdict
        self._snapshot = self._command = None
        return item_event(
            verdict, fate, self._tools.model, self._tools.config.line.lot, snapshot.time_s, photo=snapshot.name
        )
