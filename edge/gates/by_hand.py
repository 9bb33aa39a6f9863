"""A line's controllers with no daemon, for a technician."""

import itertools
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager

from edge.config import Config, Controller, Gate
from edge.errors import UserError
from edge.gates.bank import open_link
from edge.gates.link import Link
from edge.inbox import Inbox
from edge.messages import EncoderCount, GateCommand, PulseReport
from edge.service.lock import refuse_if_running
from edge.sorting.pulse import HOLD_S, is_overdue, was_fulfilled

NOTICE_S = 0.3
COUNT_WAIT_S = 0.5


class Hand:
    def __init__(self, config: Config, stack: ExitStack) -> None:
        if not config.controller:
            raise UserError("line.toml has no [[controller]]; add one")
        refuse_if_running(config)
        self._config, self._inbox = config, Inbox()
        self._inbox.clock.set(time.monotonic())
        self._pulse_ids = itertools.count(1)
        self.links: dict[str | None, Link] = {}
        counting = counting_controller(config)
        for settings in config.controller:
            link = stack.enter_context(closing(open_link(config, settings, self._inbox, counts=settings is counting)))
            if not link.connected:
                raise UserError(f"{settings.address}: another program has the port; stop edge-run first")
            self.links[settings.name] = link

    def fire(self, gate: Gate, seconds: float) -> bool:
        """Open a gate for this long. True when the controller has confirmed it."""
        if seconds > HOLD_S:
            raise UserError(f"a gate is opened by hand for {HOLD_S:.0f} s at most; ask for less")
        open_s = time.monotonic() + NOTICE_S
        command = GateCommand(next(self._pulse_ids), gate, open_s, open_s + seconds)
        self.links[self._config.controller_of(gate)].send(command)
        while not is_overdue(command, time.monotonic()):
            for mail in self._inbox.take(NOTICE_S):
                if isinstance(mail, PulseReport) and mail.pulse_id == command.pulse_id:
                    return was_fulfilled(command, mail)
        return False

    def encoder_counts(self) -> tuple[float, int] | None:
        """The newest reading: its monotonic time, and the count, which wraps at 2**32."""
        counts = [mail for mail in self._inbox.take(COUNT_WAIT_S) if isinstance(mail, EncoderCount)]
        return (counts[-1].time_s, counts[-1].count) if counts else None


def counting_controller(config: Config) -> Controller | None:
    """The one whose counts a `Hand` gives. Until an encoder is calibrated, it is taken to be on the first Arduino."""
    return config.encoder_controller or next((each for each in config.controller if each.kind == "firmware"), None)


@contextmanager
def connected(config: Config) -> Iterator[Hand]:
    with ExitStack() as stack:
        yield Hand(config, stack)
