"""A gate controller in software: the controller's side of the protocol, with no port or clock of its own.

Outputs switch at their set times however late it is called, as if a microcontroller ran them.
"""

from collections.abc import Callable
from dataclasses import dataclass

from edge.gates import protocol
from edge.gates.protocol import Ack, Done, Forget, Hello, Message, Outcome, Ping, Pong, SetPulse

CHANNELS = 64
SLOTS = 64
REPEAT_S = 0.05


@dataclass(frozen=True)
class Opening:
    channel: int
    open_s: float
    close_s: float


@dataclass
class _Slot:
    channel: int
    open_s: float
    close_s: float
    outcome: Outcome | None = None
    reported_s: float = -float("inf")


class SimulatedController:
    def __init__(self, on_opening: Callable[[Opening], None], clock_rate: float = 1) -> None:
        self._on_opening, self._clock_rate = on_opening, clock_rate
        self._slots: dict[int, _Slot] = {}
        self._session = 0
        self._heard_s = 0.0

    def receive(self, message: Message, now_s: float) -> list[Message]:
        self._run_until(now_s)
        self._heard_s = now_s
        match message:
            case Hello():
                self._shut_all(now_s)
                self._session = message.session
            case Ping():
                return [Pong(message.token, protocol.VERSION, CHANNELS, self._session, self._clock_us(now_s))]
            case SetPulse() if self._session:
                return [self._set(message, now_s)]
            case Forget() if (slot := self._slots.get(message.pulse)) and slot.outcome is not None:
                del self._slots[message.pulse]
        return []

    def outgoing(self, now_s: float) -> list[Message]:
        self._run_until(now_s)
        reports: list[Message] = []
        for pulse, slot in self._slots.items():
            if slot.outcome is not None and now_s - slot.reported_s >= REPEAT_S:
                slot.reported_s = now_s
                reports.append(Done(pulse, slot.outcome, self._clock_us(slot.open_s), self._clock_us(slot.close_s)))
        return reports

    def _set(self, message: SetPulse, now_s: float) -> Message:
        open_s, close_s = (
            now_s + protocol.seconds_between(self._clock_us(now_s), at_us) / self._clock_rate
            for at_us in (message.open_us, message.close_us)
        )
        slot = self._slots.get(message.pulse)
        if slot is None:
            if len(self._slots) >= SLOTS:
                return Done(message.pulse, Outcome.FULL, 0, 0)
            slot = self._slots[message.pulse] = _Slot(message.channel, float("inf"), 0)
        valid = slot.channel < CHANNELS and open_s <= close_s <= now_s + protocol.REACH_LIMIT_S
        if slot.outcome is not None:
            pass  # it has had its turn, so a repeat cannot fire it again
        elif slot.open_s <= now_s:
            slot.close_s = max(close_s, now_s) if valid else slot.close_s
        elif not valid:
            slot.outcome = Outcome.INVALID
        elif open_s == close_s:
            slot.outcome = Outcome.WITHDRAWN
        elif open_s < now_s:
            slot.outcome = Outcome.STALE
        else:
            slot.open_s, slot.close_s = open_s, close_s
        if slot.outcome not in (None, Outcome.FIRED):
            slot.open_s = slot.close_s = 0
        return Ack(message.pulse, message.revision)

    def _run_until(self, now_s: float) -> None:
        silent_s = self._heard_s + protocol.SILENCE_LIMIT_S
        for slot in self._slots.values():
            if slot.outcome is None and slot.close_s <= min(now_s, silent_s):
                slot.outcome = Outcome.FIRED
                self._on_opening(Opening(slot.channel, slot.open_s, slot.close_s))
        if now_s > silent_s:
            self._shut_all(silent_s)
            self._session = 0

    def _shut_all(self, at_s: float) -> None:
        for slot in self._slots.values():
            if slot.outcome is None and slot.open_s <= at_s:
                self._on_opening(Opening(slot.channel, slot.open_s, at_s))
        self._slots.clear()

    def _clock_us(self, time_s: float) -> int:
        return round(time_s * self._clock_rate * 1e6) % protocol.CLOCK_WRAP_US
