"""When to write each coil of a device that cannot take pulses ahead. It has no port or clock of its own.

An opening is written `slack_s` early and a closing on time, so that however the writes queue, the gate is
open for all of the time asked.
"""

import math
from dataclasses import dataclass

from edge.messages import GateCommand, PulseReport


@dataclass
class _Pulse:
    command: GateCommand
    opened_s: float | None = None
    ends_by_itself_s: float = math.inf


@dataclass(frozen=True)
class Write:
    due_s: float
    pulse_id: int
    channel: int
    on_until_s: float | None  # None switches it off


class CoilPlan:
    def __init__(self, slack_s: float, delay_s: float) -> None:
        """`delay_s` runs from the start of a write until the coil moves."""
        self.missed_s = -math.inf  # when a write was last too late
        self._slack_s, self._delay_s = slack_s, delay_s
        self._pulses: dict[int, _Pulse] = {}
        self._reports: list[PulseReport] = []

    def command(self, command: GateCommand) -> None:
        pulse = self._pulses.setdefault(command.pulse_id, _Pulse(command))
        if pulse.opened_s is None or command.close_s > command.open_s:  # else shutting now would hit the animal
            pulse.command = command

    def next_write(self, now_s: float, armed: bool) -> Write | None:
        """The most pressing write, which may not be due yet."""
        for pulse in list(self._pulses.values()):
            command = pulse.command
            if pulse.opened_s is not None:
                if now_s + self._delay_s >= pulse.ends_by_itself_s < command.close_s:
                    self.missed_s = now_s  # it has shut already, and must not open again on the animal
                    self._finish(pulse, pulse.ends_by_itself_s)
            elif not armed or command.close_s <= command.open_s:
                self._finish(pulse, None)
            elif now_s + self._delay_s > command.open_s:
                self.missed_s = now_s
                self._finish(pulse, None)
        writes = (self._write_for(pulse, armed) for pulse in self._pulses.values())
        return min(writes, key=lambda write: write.due_s, default=None)

    def written(self, write: Write, at_s: float, ends_by_itself_s: float = math.inf) -> None:
        pulse = self._pulses[write.pulse_id]
        if write.on_until_s is None:
            if at_s > pulse.command.close_s + self._slack_s:
                self.missed_s = at_s
            self._finish(pulse, min(at_s, pulse.ends_by_itself_s))
            return
        for other in list(self._pulses.values()):  # its closing would now cut this one short
            if other is not pulse and other.opened_s is not None and other.command.gate.channel == write.channel:
                self._finish(other, at_s)
        pulse.opened_s = at_s if pulse.opened_s is None else pulse.opened_s
        pulse.ends_by_itself_s = ends_by_itself_s

    def take_reports(self) -> list[PulseReport]:
        reports, self._reports = self._reports, []
        return reports

    def _write_for(self, pulse: _Pulse, armed: bool) -> Write:
        command = pulse.command
        ids = (command.pulse_id, command.gate.channel)
        if not armed:
            return Write(-math.inf, *ids, None)
        if pulse.opened_s is None:
            return Write(command.open_s - self._slack_s, *ids, command.close_s)
        if pulse.ends_by_itself_s < command.close_s:
            return Write(pulse.ends_by_itself_s - 2 * self._slack_s, *ids, command.close_s)
        return Write(command.close_s, *ids, None)

    def _finish(self, pulse: _Pulse, closed_s: float | None) -> None:
        command = self._pulses.pop(pulse.command.pulse_id).command
        if pulse.opened_s is None or closed_s is None:
            self._reports.append(PulseReport(command.pulse_id, None))
        else:
            self._reports.append(PulseReport(command.pulse_id, (pulse.opened_s, closed_s), closed_s < command.close_s))
