"""Whether the line can trust what it sees, and the alarms for when it cannot."""

from edge.arrays import Picture
from edge.events import Alarm, Event
from edge.messages import Frame, Tick
from edge.vision.picture_check import FROZEN, PictureCheck, sharpness

BLIND_S = 0.6  # the belt could have stopped unseen in this time
FROZEN_S = 0.11  # sooner, since a compressed stream of a belt that has stopped repeats itself too
BLIND_ALARM_S = 1.5
LEAST_SHARPNESS = 1.35
SHARP_AGAIN = 1.6  # after a blurred item, so that large animals do not slip through a fogged lens
BLURRED_ITEMS_ALARM = 2  # in a row


class Sight:
    def __init__(self) -> None:
        self._check = PictureCheck()
        self._flaw: str | None = None
        self._now_s = self._seen_s = 0.0
        self._sound_s = 0.0  # the latest picture with no flaw
        self._frozen = False
        self._blurred_in_a_row = 0
        self._camera_alarm = Alarm("camera", "Check the camera's cable, lens and lamp.")
        self._lens_alarm = Alarm("lens", "Wipe the lens, and check its focus and the exposure time.")

    @property
    def blind(self) -> bool:
        return self._frozen or self._now_s - self._seen_s > BLIND_S

    @property
    def alarmed(self) -> bool:
        return self._camera_alarm.raised or self._lens_alarm.raised

    def flaw_in(self, frame: Frame, belt_standing: bool) -> str | None:
        self._flaw = self._check.flaw(frame.picture, frame.time_s, belt_standing)
        self._sound_s = self._sound_s if self._flaw else frame.time_s
        self._frozen = self._flaw == FROZEN and frame.time_s - self._sound_s > FROZEN_S
        return self._flaw

    def saw_belt(self, time_s: float) -> None:
        self._seen_s = max(time_s, self._now_s)  # a network camera's frames are old when they come

    def is_blurred(self, crop: Picture) -> bool:
        blurred = sharpness(crop) < (SHARP_AGAIN if self._blurred_in_a_row else LEAST_SHARPNESS)
        self._blurred_in_a_row = self._blurred_in_a_row + 1 if blurred else 0
        return blurred

    def rest(self, time_s: float) -> None:
        """Nothing needs to be seen, and the light may be different afterwards."""
        self._check, self._seen_s, self._blurred_in_a_row = PictureCheck(), time_s, 0

    def tick(self, tick: Tick) -> list[Event]:
        self._now_s = tick.time_s
        cause = tick.camera_problem or self._flaw or "the belt cannot be seen"
        blind = tick.time_s - self._seen_s > BLIND_ALARM_S
        blurred = self._blurred_in_a_row >= BLURRED_ITEMS_ALARM
        return [
            *self._camera_alarm.update(f"nothing is diverted: {cause}" if blind else None),
            *self._lens_alarm.update("nothing is diverted: the picture is blurred" if blurred else None),
        ]
