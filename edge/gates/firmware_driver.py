"""Our own firmware, on a serial port."""

import errno
import secrets
import time
from collections.abc import Sequence
from contextlib import suppress

import serial

from edge.config import Controller, Gate
from edge.errors import UserError
from edge.gates import protocol
from edge.gates.driver import LinkLost, Permit, PortHeld, Trouble
from edge.gates.link import LINK_ERRORS
from edge.gates.session import Session
from edge.messages import EncoderCount, GateCommand, PulseReport

HANDSHAKE_S = 4  # opening the port resets an Arduino, whose bootloader then waits a while
POLL_S = 0.01


class FirmwareDriver:
    retry_s = 0.5  # long enough for the core to see a break in the encoder's counts, which may start again
    slack_s = 0.0

    def __init__(self, settings: Controller, gates: Sequence[Gate]) -> None:
        self._settings, self._gates = settings, gates
        self._session = Session(0, settings)
        # pyserial also times out a whole write if this thread was held up, so it waits as long as the controller does.
        patience_s = protocol.SILENCE_LIMIT_S
        self._port = serial.Serial(None, protocol.BAUD, timeout=POLL_S, write_timeout=patience_s, exclusive=True)
        self._port.port = settings.address

    @property
    def stopped(self) -> bool:
        return self._session.stopped

    @property
    def rearm_pressed(self) -> bool:
        return self._settings.rearm_input is not None and self._session.is_closed(self._settings.rearm_input)

    def rearm(self) -> None:
        self._session.rearm()

    def connect(self) -> None:
        try:
            self._port.open()
        except serial.SerialException as error:
            if error.errno in (errno.EAGAIN, errno.EBUSY):
                raise PortHeld("another program has the port") from error
            raise
        self._session = Session(1 + secrets.randbelow(protocol.WRAP - 1), self._settings)
        deadline_s = time.monotonic() + HANDSHAKE_S
        while not self._session.ready:
            if time.monotonic() > deadline_s:
                raise LinkLost("no gate controller answers (a new Arduino needs edge-flash)")
            self.exchange(Permit())
        assert self._session.status
        last = self._session.status.channels - 1
        if beyond := next((gate for gate in self._gates if gate.channel > last), None):
            self.disconnect()
            raise UserError(
                f'gate "{beyond.name}" is on channel {beyond.channel}, but controller "{self._settings.name}" '
                f"has 0 to {last}; change it, or use a Mega or a second board"
            )

    def command(self, command: GateCommand) -> None:
        self._session.command(command, time.monotonic())

    def exchange(self, permit: Permit) -> list[PulseReport | EncoderCount]:
        if data := self._session.outgoing(time.monotonic(), permit):
            self._port.write(data)
        data = self._port.read(1)
        data += self._port.read(self._port.in_waiting)
        return self._session.receive(data, time.monotonic())

    def troubles(self) -> list[Trouble]:
        return self._session.troubles(time.monotonic())

    def disconnect(self) -> None:
        with suppress(*LINK_ERRORS):  # failing that, the controller shuts the gates when it hears nothing
            self._port.write(protocol.encode(protocol.Hello(0)))
        self._port.close()
