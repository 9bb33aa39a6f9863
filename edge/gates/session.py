"""The host's side of the protocol, with no port or clock of its own. Times are host seconds."""

from dataclasses import dataclass

from edge.gates import protocol
from edge.gates.clock_sync import ClockSync
from edge.gates.protocol import Ack, Done, Forget, Hello, Message, Outcome, Ping, Pong, SetPulse
from edge.messages import GateCommand, PulseReport

PING_S = 0.05
RESEND_S = 0.025
SYNC_SAMPLES = 3
GIVE_UP_S = 0.5  # past a pulse's end


class SessionLost(Exception):
    """The controller has dropped its pulses, or can no longer be reached."""


@dataclass
class _Pending:
    command: GateCommand
    message: SetPulse
    acknowledged: bool = False
    sent_s: float = -float("inf")


class Session:
    def __init__(self, number: int) -> None:
        self.channels = 0
        self._number = number
        self._clock = ClockSync()
        self._pending: dict[int, _Pending] = {}
        self._finished: dict[int, float] = {}  # pulse ids, and when a command for them can no longer come
        self._replies: list[Message] = []
        self._token = 0
        self._pings_s: dict[int, float] = {}
        self._pinged_s = self._heard_s = -float("inf")

    @property
    def ready(self) -> bool:
        return len(self._clock) >= SYNC_SAMPLES

    def command(self, command: GateCommand) -> None:
        if command.pulse_id in self._finished:  # a change that crossed with the report must not fire it again
            return
        pulse = command.pulse_id % 2**16
        revision = (self._pending[pulse].message.revision + 1) % 256 if pulse in self._pending else 0
        open_us, close_us = map(self._clock.to_controller_us, (command.open_s, command.close_s))
        self._pending[pulse] = _Pending(command, SetPulse(pulse, revision, command.gate.channel, open_us, close_us))

    def outgoing(self, now_s: float) -> list[Message]:
        """What to write to the port now."""
        if self.ready and now_s - self._heard_s > protocol.SILENCE_LIMIT_S:
            raise SessionLost("it has stopped answering")
        messages, self._replies = self._replies, []
        if now_s - self._pinged_s >= PING_S:
            if not self._clock:
                messages.append(Hello(self._number))
            self._token = (self._token + 1) % 256
            self._pinged_s = self._pings_s[self._token] = now_s
            messages.append(Ping(self._token))
            self._finished = {pulse_id: until for pulse_id, until in self._finished.items() if until > now_s}
        for pulse, pending in list(self._pending.items()):
            if now_s > pending.command.close_s + GIVE_UP_S:
                del self._pending[pulse]  # the core reports it as a fault when no word comes
            elif not pending.acknowledged and now_s - pending.sent_s >= RESEND_S:
                pending.sent_s = now_s
                messages.append(pending.message)
        return messages

    def receive(self, message: Message, now_s: float) -> list[PulseReport]:
        self._heard_s = now_s
        match message:
            case Pong() if message.version != protocol.VERSION:
                raise SessionLost(f"it speaks protocol {message.version}, not {protocol.VERSION}")
            case Pong() if message.session == self._number and message.token in self._pings_s:
                self.channels = message.channels
                self._clock.add(self._pings_s.pop(message.token), now_s, message.clock_us)
            case Pong() if message.session != self._number and self._clock:
                raise SessionLost("it was reset, or stopped hearing this computer")
            case Ack() if pending := self._pending.get(message.pulse):
                pending.acknowledged |= message.revision == pending.message.revision
            case Done():
                self._replies.append(Forget(message.pulse))
                if pending := self._pending.pop(message.pulse, None):
                    self._finished[pending.command.pulse_id] = now_s + 2 * protocol.REACH_LIMIT_S
                    span_s = (
                        self._clock.to_host_s(message.opened_us),
                        self._clock.to_host_s(message.closed_us),
                    )
                    fired = message.outcome == Outcome.FIRED
                    return [PulseReport(pending.command.pulse_id, span_s if fired else None)]
        return []

    def abandon(self) -> list[PulseReport]:
        """Reports for the pulses that will now never be confirmed."""
        pending, self._pending = self._pending, {}
        return [PulseReport(each.command.pulse_id, None) for each in pending.values()]
