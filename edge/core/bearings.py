"""Where the belt is now, by whichever measure the line has, and whether that can be trusted."""

from edge.config import Config
from edge.events import Alarm
from edge.sorting.wiring import Wiring
from edge.vision.encoder_travel import EncoderTravel
from edge.vision.picture_travel import PictureTravel
from edge.vision.travel import BeltState, StatedTravel, Travel
from edge.vision.view import View
from edge.vision.watcher import Watcher

STANDING_MM_S = 50  # slower than this, the belt is taken to be stopping


class Bearings:
    def __init__(self, config: Config, view: View, wiring: Wiring) -> None:
        self._config, self._view = config, view
        counting = config.encoder_controller if wiring.has_encoder else None
        self.encoder = EncoderTravel(counting.encoder_mm_per_count or 0) if counting else None
        self.by_picture = not (self.encoder or config.belt.speed_mm_s)
        self.watcher = self._new_watcher()
        self.alarm = Alarm(
            "belt_travel",
            "Check the encoder, its wheel and encoder_mm_per_count."
            if self.encoder
            else "Check [belt] speed_mm_s, and [camera] mm_per_px and direction, against the belt.",
        )

    def start_afresh(self) -> None:
        self.watcher = self._new_watcher()

    def at(self, time_s: float) -> BeltState:
        return self.encoder.at(time_s) if self.encoder else self.watcher.belt.later(time_s)

    def is_standing(self, belt: BeltState) -> bool:
        """A stated speed is taken at its word."""
        return belt.speed_mm_s < STANDING_MM_S and bool(self.encoder or self.by_picture)

    def doubt(self, belt: BeltState, frames_have_ended: bool) -> str | None:
        if frames_have_ended:
            known = not self.is_standing(belt)  # so that what is left can run out at the last known speed
        else:
            known = belt.time_s - self.watcher.belt.time_s <= self.watcher.travel.lasts_s
        if not (known and belt.trusted):
            cause = "the encoder gives no counts" if self.encoder else "the belt's movement cannot be seen"
            return f"{cause}, so nothing is diverted"
        return self.watcher.speed_check.complaint()

    def _new_watcher(self) -> Watcher:
        speed_mm_s = self._config.belt.speed_mm_s
        stated_or_seen: Travel = StatedTravel(speed_mm_s) if speed_mm_s else PictureTravel(self._view.sketch_mm_per_px)
        return Watcher(self._config, self._view, self.encoder or stated_or_seen)
