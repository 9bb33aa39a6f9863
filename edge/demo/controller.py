"""A gate controller in software: the controller's side of the protocol, with no port or clock of its own.

Outputs switch at their set times however late it is called, as if a microcontroller ran them.
"""

import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass

from edge.demo.device import Device, Opening
from edge.gates import protocol
from edge.gates.protocol import Ack, Done, Forget, Hello, Leave, Message, Option, Outcome, Ping, Pong, SetPulse

CHANNELS = 64
SLOTS = 64
REPEAT_S = 0.05
BOOTS = itertools.count(1)


@dataclass
class _Slot:
    asked: SetPulse
    asked_s: float
    opened_s: float | None = None
    report: Done | None = None
    reported_s: float = -math.inf


class SimulatedController(Device):
    poll_s = 0.005

    def __init__(self, on_opening: Callable[[Opening], None], clock_rate: float = 1) -> None:
        super().__init__(on_opening)
        self._clock_rate = clock_rate
        self._boot = next(BOOTS) % 2**16
        self._decoder = protocol.Decoder()
        self._slots: dict[int, _Slot] = {}
        self._hello, self._leave = Hello(0), 0
        self._heard_s = self._now_s = 0.0
        self._closed = self._stop_changes = 0
        self._has_stop_switch = self._stopped = False

    def exchange(self, data: bytes, now_s: float) -> bytes:
        silent_s = self._heard_s + protocol.SILENCE_LIMIT_S
        if self._hello.session and now_s > silent_s:
            self._advance(silent_s)
            self._start(Hello(0))
        self._advance(now_s)
        self._read_contacts()
        replies = [reply for message in self._decoder.feed(data) if (reply := self._answer(message))]
        self._advance(now_s)
        for slot in self._slots.values():
            if slot.report and now_s - slot.reported_s >= REPEAT_S:
                slot.reported_s = now_s
                replies.append(slot.report)
        return b"".join(map(protocol.encode, replies))

    def _answer(self, message: Message) -> Message | None:
        self._heard_s = self._now_s
        match message:
            case Hello():
                self._start(message)
            case Ping():
                return self._pong(message)
            case SetPulse() if self._hello.session:
                return self._set(message)
            case Forget() if (slot := self._slots.get(message.pulse)) and (slot.report or slot.opened_s is None):
                del self._slots[message.pulse]
        return None

    def _start(self, hello: Hello) -> None:
        for slot in self._slots.values():
            if not slot.report:
                self._finish(slot, Outcome.CUT_SHORT, self._now_s)
        self._slots.clear()
        self._hello, self._leave = hello, 0
        self._has_stop_switch |= bool(hello.options & Option.HAS_STOP_SWITCH)

    def _pong(self, ping: Ping) -> Pong:
        self._leave = ping.leave if self._hello.session else 0
        if self._leave & Leave.REARM and ping.stop_changes == self._stop_changes:
            self._stopped &= not self._closed & protocol.STOP_CONTACT
        return Pong(
            *(protocol.VERSION, ping.token, CHANNELS, self._boot, self._hello.session),
            *(self._clock_us(self._now_s), self.count_at(self._now_s) % protocol.WRAP),
            *(self._closed | protocol.STOP_LATCH * self._stopped, self._stop_changes),
            self._decoder.damaged_frames % 256,
        )

    def _read_contacts(self) -> None:
        if (self.contacts ^ self._closed) & protocol.STOP_CONTACT:
            self._stop_changes = (self._stop_changes + 1) % 256
            self._has_stop_switch = True
        self._closed = self.contacts
        self._stopped |= self._has_stop_switch and not self._closed & protocol.STOP_CONTACT

    def _set(self, asked: SetPulse) -> Message:
        if asked.pulse not in self._slots and len(self._slots) >= SLOTS:
            return Done(asked.pulse, Outcome.FULL, 0, 0)
        slot = self._slots.setdefault(asked.pulse, _Slot(asked, self._now_s))
        length = protocol.steps_between(asked.open_at, asked.close_at)
        valid = slot.asked.channel == asked.channel < CHANNELS and length >= 0
        if valid and (length or slot.opened_s is None):  # too late to withdraw: shutting now would hit the animal
            slot.asked, slot.asked_s = asked, self._now_s
        if slot.report or slot.opened_s is not None:
            pass  # it has had its turn, so a repeat cannot fire it again
        elif not valid:
            self._finish(slot, Outcome.INVALID, self._now_s)
        elif length == 0:
            self._finish(slot, Outcome.WITHDRAWN, self._now_s)
        elif self._steps_to(slot, asked.open_at) < 0:
            self._finish(slot, Outcome.STALE, self._now_s)
        return Ack(asked.pulse, asked.revision)

    def _advance(self, now_s: float) -> None:
        before_s, self._now_s = self._now_s, now_s
        armed = self._leave & Leave.RUN and not self._stopped
        clear = armed and self._closed & self._hello.interlocks == self._hello.interlocks
        for slot in (slot for slot in self._slots.values() if not slot.report):
            lapses_s = slot.asked_s + protocol.LONGEST_OPEN_S
            if slot.opened_s is None:
                open_s = self._reached_s(slot, slot.asked.open_at)
                if not clear or lapses_s < min(open_s, now_s):
                    self._finish(slot, Outcome.STALE if clear else Outcome.BLOCKED, now_s)
                elif open_s <= now_s:
                    slot.opened_s = open_s
            if slot.opened_s is not None:
                if (close_s := self._reached_s(slot, slot.asked.close_at)) <= min(now_s, lapses_s):
                    self._finish(slot, Outcome.FIRED, max(close_s, before_s))
                elif not armed or now_s > lapses_s:
                    self._finish(slot, Outcome.CUT_SHORT, min(now_s, lapses_s))

    def _finish(self, slot: _Slot, outcome: Outcome, at_s: float) -> None:
        slot.report = Done(slot.asked.pulse, outcome, 0, 0)
        if slot.opened_s is not None:
            slot.report = Done(slot.asked.pulse, outcome, self._clock_us(slot.opened_s), self._clock_us(at_s))
            self.on_opening(Opening(slot.asked.channel, slot.opened_s, at_s))

    def _reached_s(self, slot: _Slot, mark: int) -> float:
        steps = self._steps_to(slot, mark)
        if steps > 0:
            return math.inf
        return self._now_s if slot.asked.by_count else self._now_s + steps / 1e6 / self._clock_rate

    def _steps_to(self, slot: _Slot, mark: int) -> int:
        return protocol.steps_between((self.count_at if slot.asked.by_count else self._clock_us)(self._now_s), mark)

    def _clock_us(self, time_s: float) -> int:
        return round(time_s * self._clock_rate * 1e6) % protocol.WRAP
