"""The core. It has no threads, clock or I/O, so the same observations always give the same steps."""

import itertools
from dataclasses import replace

import numpy as np

from edge import messages
from edge.arrays import Points
from edge.config import Config
from edge.core.bearings import Bearings
from edge.core.case import Case
from edge.core.inspection import Inspection
from edge.core.portraits import Sitting
from edge.core.sight import Sight
from edge.engine.card import Card
from edge.messages import Crop, Frame, Halt, Observation, Portrait, Step, Tick
from edge.sorting.ballot import Ballot
from edge.sorting.sorter import Sorter
from edge.sorting.wiring import Wiring
from edge.vision.tracker import Track
from edge.vision.travel import BeltState
from edge.vision.view import View

UNWIRED = Wiring()
RUNNING = Halt()
FIRST_COUNTS_S = 1
LONGEST_SKIP_S = 0.1
SKIP_SHARE_OF_ITEM = 0.75  # of the shortest


class Line:
    def __init__(
        self,
        config: Config,
        card: Card,
        model: str,
        frame_size_px: tuple[int, int],
        wiring: Wiring = UNWIRED,
        makes_portraits: bool = False,
    ) -> None:
        self.view = View(config.camera, frame_size_px)
        self._config, self._card, self._tooling = config, card, 0
        self._makes_portraits = makes_portraits
        self._bearings, self._sight = Bearings(config, self.view, wiring), Sight()
        self.sorter = Sorter(config, model, wiring.slack_s, self._bearings.encoder)
        self._cases: dict[int, Case] = {}  # by track
        self._ballots: dict[int, tuple[Ballot, int]] = {}  # with their toolings, by the view that each waits for
        self._view_ids = itertools.count(1)
        self._halt = RUNNING
        self._watching = True
        self._draining = self._ended = False

    @property
    def inspections(self) -> dict[int, Inspection]:
        return {track_id: case.inspection for track_id, case in self._cases.items()}

    @property
    def speed_mm_s(self) -> float:
        return self._bearings.watcher.belt.speed_mm_s

    @property
    def healthy(self) -> bool:
        return not (self._halt.paused or self._draining or self._sight.alarmed or self._bearings.alarm.raised)

    @property
    def oldest_tooling(self) -> int:
        """Earlier models have no more to score."""
        in_use = [case.tooling for case in self._cases.values()] + [tooling for _, tooling in self._ballots.values()]
        return min(in_use, default=self._tooling)

    @property
    def finished(self) -> bool:
        """No more items are taken, and every one has its event."""
        over = self._ended or self._draining
        return over and not any(case.taken for case in self._cases.values()) and self.sorter.idle

    def hull_px(self, track: Track, time_s: float) -> Points:
        """Where an item is in the frame of that time, which the line may have skipped."""
        carried_mm = self._bearings.at(time_s).travel_mm - track.seen_at_mm
        return self.view.to_frame(track.blob.hull_mm + np.array([carried_mm, 0]))

    def advance(self, observation: Observation) -> Step:
        match observation:
            case Frame() if not (self._halt.paused or self._ended):
                return self._look(observation)
            case Tick():
                return self._tick(observation)
            case messages.Scores():
                self._ballots.pop(observation.view_id)[0].vote(observation.answer, observation.time_s)
            case messages.Split() if case := self._cases.get(observation.track_id):
                case.splitting.hear(observation)
            case messages.PulseReport():
                return Step(events=self.sorter.confirm(observation))
            case messages.EncoderCount() if self._bearings.encoder:
                self._bearings.encoder.add(observation)
            case Halt():
                self._halt = observation
                if observation.paused:
                    self._stop_watching()
            case messages.Retool():
                self._config, self._card, self._tooling = observation.config, observation.card, self._tooling + 1
                self.sorter.retool(observation.config, observation.model)
            case messages.Drain():
                self._draining = True
            case messages.End():
                self._ended = True
                self._stop_watching()
        return Step()

    def _stop_watching(self) -> None:
        self._watching = False
        for case in self._cases.values():
            case.inspection.in_view = False

    def _look(self, frame: Frame) -> Step:
        if not self._watching:
            if self._cases or not self.sorter.idle:
                return Step()
            # After a wash-down the belt looks different, and nothing is known of what is on it.
            self._watching = True
            self._bearings.start_afresh()
            self.sorter.start_afresh()
        bearings, watcher = self._bearings, self._bearings.watcher
        belt = bearings.at(frame.time_s)
        # A frame that is skipped is still checked, or a repeat of it would pass for new.
        if self._sight.flaw_in(frame, bearings.is_standing(belt)) or self._can_skip(frame, belt):
            return Step()
        if (departures := watcher.watch(frame)) is None:
            return Step()
        for track in departures.vanished:
            self._cases.pop(track.id, None)
            self.sorter.forget(track.id)
        for track in departures.passed:
            self._cases[track.id].inspection.in_view = False
        step = Step(crops=[crop for track in watcher.tracks if (crop := self._inspect(track, frame))])
        if self._config.detector and self._config.detector.use == "split":
            step.clumps = [clump for track in watcher.tracks if (clump := self._cases[track.id].clump(frame, watcher))]
        self._sight.saw_belt(frame.time_s)
        # An item is not found until enough of it has entered.
        reach_mm = self.view.length_mm / 2 - self._config.belt.min_length_mm
        self.sorter.survey(watcher.belt.travel_mm - reach_mm, watcher.belt.travel_mm + reach_mm)
        return step

    def _can_skip(self, frame: Frame, belt: BeltState) -> bool:
        """Everything in view is decided, and too little belt has passed for another item to have come in."""
        last = self._bearings.watcher.belt
        return (
            not self._bearings.by_picture
            and frame.items_mm is None
            and last.time_s > 0
            and frame.time_s - last.time_s < LONGEST_SKIP_S
            and belt.travel_mm - last.travel_mm < SKIP_SHARE_OF_ITEM * self._config.belt.min_length_mm
            and all(case.decided for case in self._cases.values())
        )

    def _inspect(self, track: Track, frame: Frame) -> Crop | None:
        if track.id not in self._cases:
            inspection = Inspection(track, self.view, self._card, self._config)
            sitting = Sitting(self.view, self._card.counts_clumps) if self._makes_portraits else None
            self._cases[track.id] = Case(inspection, self._tooling, sitting, taken=not self._draining)
            self.sorter.see(self._cases[track.id].item())  # now, so that its routes go with its model
        case = self._cases[track.id]
        picture = case.inspection.look(frame, self._bearings.watcher) if case.taken else None
        if case.sitting:
            case.sitting.look(frame.picture, case.inspection)
        if picture is None or (ballot := case.inspection.ballot) is None:
            return None
        crop = Crop(next(self._view_ids), picture, ballot.views_asked == 1, case.tooling)
        self._ballots[crop.view_id] = (ballot, case.tooling)
        if crop.first_view:
            case.blurred = self._sight.is_blurred(picture)
        return crop

    def _tick(self, tick: Tick) -> Step:
        if not self._watching:
            self._sight.rest(tick.time_s)
        alarms, belt = self._sight.tick(tick), self._bearings.at(tick.time_s)
        doubt = self._bearings.doubt(belt, self._ended)
        sees = self._ended or (self._watching and not self._sight.blind)
        trusted = sees and doubt is None and self._halt == RUNNING
        if self._draining and not self._ended and (not trusted or self._bearings.is_standing(belt)):
            self._halt, self._ended = replace(self._halt, stopped=True), True  # what is left would never get there
            self._stop_watching()
        portraits = self._pass_on_items(tick.time_s)
        step = self.sorter.advance(replace(belt, trusted=trusted))
        step.portraits = portraits
        if not self._ended:
            step.events += alarms
            counts_due = self._bearings.encoder and tick.time_s > FIRST_COUNTS_S
            if doubt is None or not self._watching:
                step.events += self._bearings.alarm.update(None)
            # A plain, empty belt shows no movement, and with nothing to sort that is no fault.
            elif sees and (counts_due or self._cases or not self.sorter.idle):
                step.events += self._bearings.alarm.update(doubt)
        return step

    def _pass_on_items(self, time_s: float) -> list[Portrait]:
        """Tell the sorter what is known of each, and close the cases of those that have left with a verdict."""
        portraits = []
        for track_id, case in list(self._cases.items()):
            inspection = case.inspection
            if inspection.ballot:
                inspection.ballot.tick(time_s, inspection.in_view and not inspection.track.leaving)
            case.lost |= self._sight.blind
            self.sorter.see(item := case.item())
            if item.verdict and not item.in_view:
                portraits.append(self._cases.pop(track_id).portrait())
        return [portrait for portrait in portraits if portrait]
