"""All the gates of a line, real or only reported, behind one interface."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from typing import Protocol

from edge.config import Config, Controller, Gate
from edge.gates.serial_link import SerialLink
from edge.inbox import Inbox
from edge.messages import GateCommand, PulseReport


class Link(Protocol):
    """One controller. It never blocks, and posts a PulseReport for each pulse to the inbox."""

    def send(self, commands: Sequence[GateCommand]) -> None: ...

    def close(self) -> None:
        """Leave every gate shut."""


LINKS: dict[str, Callable[[Controller, Sequence[Gate], Inbox], Link]] = {"firmware": SerialLink}


class GateBank(Protocol):
    def send(self, commands: Sequence[GateCommand], now_s: float) -> None: ...


class WiredGates:
    def __init__(self, config: Config, inbox: Inbox, stack: ExitStack) -> None:
        self._links: dict[str, Link] = {}
        for settings in config.controller:
            gates = [gate for gate in config.gate if config.controller_of(gate) == settings.name]
            link = stack.enter_context(closing(LINKS[settings.kind](settings, gates, inbox)))
            self._links |= {gate.name: link for gate in gates}

    def send(self, commands: Sequence[GateCommand], now_s: float) -> None:
        for command in commands:
            self._links[command.gate.name].send([command])


class ReportedGates:
    """Moves nothing, and reports each pulse as a perfect controller would."""

    def __init__(self, inbox: Inbox) -> None:
        self._inbox = inbox
        self._pulses: dict[int, GateCommand] = {}

    def send(self, commands: Sequence[GateCommand], now_s: float) -> None:
        self._pulses |= {command.pulse_id: command for command in commands}
        for pulse in [pulse for pulse in self._pulses.values() if pulse.close_s <= now_s]:
            del self._pulses[pulse.pulse_id]
            fired = pulse.close_s > pulse.open_s
            self._inbox.post(PulseReport(pulse.pulse_id, (pulse.open_s, pulse.close_s) if fired else None))
