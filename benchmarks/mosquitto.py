"""A real mosquitto on a loopback port of its own, for benchmarks and tests."""

import getpass
import os
import shutil
import socket
import subprocess
import time
from pathlib import Path

from edge.monitor import MOSQUITTO_CONFIG

HOST = "127.0.0.1"
PROGRAM = shutil.which("mosquitto", path=f"{os.environ['PATH']}:/usr/sbin") or "mosquitto"


def free_port() -> int:
    with socket.create_server((HOST, 0)) as probe:
        return int(probe.getsockname()[1])


class Mosquitto:
    """On the config that Catchline ships, followed by `settings`. It keeps its port when it is started again."""

    def __init__(self, folder: Path, settings: str = "") -> None:
        self.port, self.settings = free_port(), settings
        self.url = f"mqtt://{HOST}:{self.port}"
        self._folder = folder / f"mosquitto-{self.port}"

    def __enter__(self) -> "Mosquitto":
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def start(self) -> None:
        self._folder.mkdir(exist_ok=True)
        shipped = MOSQUITTO_CONFIG.read_text().replace("\nlistener 1883 ", f"\nlistener {self.port} ")
        (config := self._folder / "mosquitto.conf").write_text(f"user {getpass.getuser()}\n{shipped}{self.settings}\n")
        self.process = subprocess.Popen([PROGRAM, "-c", config.name], cwd=self._folder, stderr=subprocess.DEVNULL)
        while not self._listens():
            if self.process.poll() is not None:
                raise RuntimeError(f"mosquitto refused {config}")
            time.sleep(0.02)

    def stop(self) -> None:
        self.process.terminate()
        self.process.wait()

    def _listens(self) -> bool:
        with socket.socket() as probe:
            return probe.connect_ex((HOST, self.port)) == 0
