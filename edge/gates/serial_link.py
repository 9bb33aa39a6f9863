"""A gate controller on a serial port, served by a thread of its own."""

import secrets
import termios
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from queue import SimpleQueue

import serial

from edge.config import Controller, Gate
from edge.errors import UserError
from edge.events import Alarm
from edge.gates import protocol
from edge.gates.protocol import Decoder, Hello, encode
from edge.gates.session import Session, SessionLost
from edge.inbox import Inbox
from edge.messages import GateCommand, PulseReport

HANDSHAKE_S = 4  # opening the port resets an Arduino, whose bootloader then waits a while
POLL_S = 0.01
RETRY_S = 0.5
LINK_ERRORS = (OSError, termios.error, SessionLost)  # pyserial lets termios.error out when a port vanishes


class SerialLink:
    def __init__(self, settings: Controller, gates: Sequence[Gate], inbox: Inbox) -> None:
        self._settings, self._gates, self._inbox = settings, gates, inbox
        self._title = f'controller "{settings.name}" at {settings.address}'
        self._commands: SimpleQueue[GateCommand] = SimpleQueue()
        self._stopping = threading.Event()
        self._alarm = Alarm(f"controller:{settings.name}", "Check the controller's cable and power.")
        self._port = serial.Serial(None, protocol.BAUD, timeout=POLL_S, write_timeout=0.2, exclusive=True)
        self._port.port = settings.address
        try:
            self._connect()
        except LINK_ERRORS as error:
            self._port.close()
            raise UserError(
                f"{self._title}: {error}; check the address and the cable, and that no other program has the port"
            ) from error
        self._thread = threading.Thread(target=self._serve, name=settings.name, daemon=True)
        self._thread.start()

    def send(self, commands: Sequence[GateCommand]) -> None:
        for command in commands:
            self._commands.put(command)

    def close(self) -> None:
        self._stopping.set()
        self._thread.join()
        with suppress(*LINK_ERRORS):  # failing that, the controller shuts the gates when it hears nothing
            self._port.write(encode(Hello(0)))
        self._port.close()

    def _connect(self) -> None:
        self._session, self._decoder = Session(1 + secrets.randbelow(2**32 - 1)), Decoder()
        if not self._port.is_open:
            self._port.open()
        deadline_s = time.monotonic() + HANDSHAKE_S
        while not self._session.ready:
            if time.monotonic() > deadline_s or self._stopping.is_set():
                raise SessionLost("no gate controller answers")
            self._exchange()
        for gate in self._gates:
            if gate.channel >= self._session.channels:
                last = self._session.channels - 1
                raise SessionLost(f'it has channels 0 to {last}, but gate "{gate.name}" is on {gate.channel}')

    def _serve(self) -> None:
        while not self._stopping.is_set():
            try:
                if self._alarm.raised:
                    self._connect()
                    self._inbox.post(*self._alarm.update(None))
                for command in self._waiting():
                    open_s, close_s = map(self._inbox.clock.to_monotonic_s, (command.open_s, command.close_s))
                    self._session.command(replace(command, open_s=open_s, close_s=close_s))
                self._exchange()
            except LINK_ERRORS as error:
                self._port.close()
                self._inbox.post(*self._alarm.update(f"{self._title}: {error}"), *self._session.abandon())
                self._stopping.wait(RETRY_S)
                self._inbox.post(*(PulseReport(command.pulse_id, None) for command in self._waiting()))

    def _waiting(self) -> list[GateCommand]:
        return [self._commands.get() for _ in range(self._commands.qsize())]

    def _exchange(self) -> None:
        if messages := self._session.outgoing(time.monotonic()):
            self._port.write(b"".join(map(encode, messages)))
        for message in self._decoder.feed(self._port.read(max(1, self._port.in_waiting))):
            for report in self._session.receive(message, time.monotonic()):
                if report.span_s:
                    opened_s, closed_s = map(self._inbox.clock.from_monotonic_s, report.span_s)
                    report = replace(report, span_s=(opened_s, closed_s))
                self._inbox.post(report)
