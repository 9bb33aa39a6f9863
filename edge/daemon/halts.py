"""Why a line's gates stay shut: a person paused it, or its stop switch was opened. Both outlast a restart."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path

from edge.events import Alarm, Event, StatusEvent
from edge.gates.driver import Permit
from edge.gates.link import Link
from edge.messages import Halt

STOPPED = "the stop switch was opened, so every gate is shut"


class Halts:
    def __init__(self, links: Sequence[Link], state_dir: Path | None) -> None:
        self._links, self._state_dir = links, state_dir
        self.wanted = Halt(*((state_dir / name).exists() for name in asdict(Halt()))) if state_dir else Halt()
        self._announced = Halt()
        self._button_down = True  # so that one which is stuck does not count as a press
        self._stop_alarm = Alarm("stop_switch", "Release it, then press the re-arm button or run: edge-ctl resume")

    def pause(self) -> None:
        self.wanted = replace(self.wanted, paused=True)

    def resume(self) -> None:
        self._rearm()
        self.wanted = replace(self.wanted, paused=False)

    def watch(self, sorting_well: bool) -> None:
        """Read the controllers' switches, and tell each controller what it may do."""
        was_down, self._button_down = self._button_down, any(link.driver.rearm_pressed for link in self._links)
        if self._button_down and not was_down and all(link.connected for link in self._links):
            self._rearm()
        if any(link.driver.stopped for link in self._links):
            self.wanted = replace(self.wanted, stopped=True)
        permit = Permit(not self.wanted.stopped, sorting_well and all(link.sound for link in self._links))
        for link in self._links:
            link.permit(permit)

    def announce(self) -> list[Event] | None:
        """The events for a change since the last call, if there was one."""
        before, self._announced = self._announced, self.wanted
        if before == self.wanted:
            return None
        for name, halted in asdict(self.wanted).items():
            if self._state_dir:
                with suppress(OSError):  # a full disk must not keep the line from halting
                    (self._state_dir / name).touch() if halted else (self._state_dir / name).unlink(missing_ok=True)
        events = self._stop_alarm.update(STOPPED if self.wanted.stopped else None)
        if before.paused != self.wanted.paused:
            events.append(StatusEvent(status="paused" if self.wanted.paused else "running"))
        return events

    def _rearm(self) -> None:
        for link in self._links:
            link.driver.rearm()
        self.wanted = replace(self.wanted, stopped=False)  # until `watch` finds a switch still open
