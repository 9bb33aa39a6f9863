"""The simulated controller on a pseudo-terminal, where edge-run takes it for a serial port."""

import json
import os
import select
import signal
import threading
import time
import tty
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import asdict

import click

from edge.command import Command, note
from edge.demo.controller import Opening, SimulatedController
from edge.gates.protocol import Decoder, encode

POLL_S = 0.01


class PtyController:
    """Its openings are timed on the monotonic clock."""

    def __init__(self, on_opening: Callable[[Opening], None]) -> None:
        self._controller = SimulatedController(on_opening)
        self._near, self._far = os.openpty()
        tty.setraw(self._far)
        os.set_blocking(self._near, False)
        self.address = os.ttyname(self._far)
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._serve, name="simulated controller", daemon=True)
        self._thread.start()

    def close(self) -> None:
        if not self._stop.is_set():
            self._stop.set()
            self._thread.join()
            os.close(self._near)
            os.close(self._far)

    def _serve(self) -> None:
        decoder = Decoder()
        while not self._stop.is_set():
            replies = []
            if select.select([self._near], [], [], POLL_S)[0]:
                for message in decoder.feed(os.read(self._near, 4096)):
                    replies += self._controller.receive(message, time.monotonic())
            replies += self._controller.outgoing(time.monotonic())
            with suppress(BlockingIOError):  # like a UART, it talks on when nobody listens
                os.write(self._near, b"".join(map(encode, replies)))


@click.command(cls=Command, epilog="Example: python -m edge.demo.pty_controller > openings.jsonl")
def main() -> None:
    """Stand in for a gate controller until Ctrl-C, and print each opening as JSON."""
    with closing(PtyController(lambda opening: click.echo(json.dumps(asdict(opening))))) as controller:
        note(f'In line.toml, under [[controller]], put: address = "{controller.address}"')
        signal.pause()


if __name__ == "__main__":
    main()
