"""A long run in real time, with one fault after another, and every crab accounted for afterwards."""

import itertools
import json
import multiprocessing
import os
import resource
import subprocess
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from multiprocessing.sharedctypes import Synchronized
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import click

from benchmarks import crowded_belt as belt
from benchmarks.fake_clock import FakeClock
from benchmarks.mosquitto import HOST, Mosquitto
from edge.config import Controller, LineTable, Mqtt
from edge.daemon.job import Job
from edge.daemon.loop import run_daemon
from edge.demo.device import Opening
from edge.demo.pty_controller import PtyController
from edge.demo.run import MODEL
from edge.engine.load import load_engine

CALM_S = 30


class Plant:
    """The daemon's surroundings, each of which can be made to fail for a while."""

    def __init__(self, folder: Path, stack: ExitStack) -> None:
        self.openings: list[Opening] = []
        self.blind_s: list[tuple[float, float]] = []
        self._folder, self._broker = folder, stack.enter_context(Mosquitto(folder))
        port = self._broker.port
        listen = f"mosquitto_sub -h {HOST} -p {port} -t catchline/# -q 1 -c -i soak".split()
        stack.callback(subprocess.Popen(listen, stdout=stack.enter_context((folder / "heard").open("w"))).terminate)
        self._plug_in()
        stack.callback(lambda: self._controller.close())
        self._clock = FakeClock(folder)

        processes = multiprocessing.get_context("spawn")
        self.started_s, self._camera_fault = processes.Value("d", 0), processes.Value("i", belt.SOUND)
        self.daemon = processes.Process(target=_run, args=(folder, port, self.started_s, self._camera_fault))
        with patch.dict(os.environ, self._clock.environment):
            self.daemon.start()
        stack.callback(self.daemon.kill)

    @property
    def memory_mb(self) -> float:
        """Its own, without the libraries' code, which the kernel may page in and out."""
        return int(Path(f"/proc/{self.daemon.pid}/status").read_text().split("RssAnon:")[1].split()[0]) / 1000

    @contextmanager
    def camera(self, fault: int) -> Iterator[None]:
        self._camera_fault.value, from_s = fault, time.monotonic()
        yield
        self._camera_fault.value = belt.SOUND
        self.blind_s.append((from_s, time.monotonic()))

    @contextmanager
    def controller_unplugged(self) -> Iterator[None]:
        self._controller.close()
        self._controller.device.exchange(b"", time.monotonic() + 1)  # it has power of its own, and hears nothing
        (self._folder / "port").unlink()
        yield
        self._plug_in()

    @contextmanager
    def broker_stopped(self) -> Iterator[None]:
        self._broker.stop()
        yield
        self._broker.start()

    @contextmanager
    def disk_full(self) -> Iterator[None]:
        assert self.daemon.pid
        before = resource.prlimit(self.daemon.pid, resource.RLIMIT_FSIZE, (0, resource.RLIM_INFINITY))
        yield
        resource.prlimit(self.daemon.pid, resource.RLIMIT_FSIZE, before)

    @contextmanager
    def clock_wrong(self) -> Iterator[None]:
        self._clock.set("-400d")
        yield
        self._clock.set("+0")

    def _plug_in(self) -> None:
        self._controller = PtyController(self.openings.append)
        (self._folder / "port").symlink_to(self._controller.address)


def _run(folder: Path, port: int, started_s: "Synchronized[float]", fault: "Synchronized[int]") -> None:
    time.sleep = threading.Event().wait  # type: ignore[assignment]  # libfaketime 0.9.10 breaks the real one
    tables = {
        "line": LineTable(name="soak", state_dir=folder / "state"),
        "controller": (Controller(address=str(folder / "port")),),
        "mqtt": Mqtt(url=f"mqtt://{HOST}:{port}"),
    }
    config = belt.CONFIG.model_copy(update=tables)
    camera = belt.CrowdedBelt(started_s, fault)
    run_daemon(Job(config, load_engine(MODEL), camera, True, True, config.mqtt, folder / "events.jsonl"))


@click.command()
@click.option("--items", default=50_000)
def main(items: int) -> None:
    with TemporaryDirectory() as name, ExitStack() as stack:
        plant = Plant(folder := Path(name), stack)
        faults: list[tuple[Callable[[], AbstractContextManager[None]], float]] = [
            (lambda: plant.camera(belt.AWAY), 6),
            (plant.controller_unplugged, 4),
            (plant.broker_stopped, 15),
            (lambda: plant.camera(belt.FROZEN), 3),
            (plant.disk_full, 15),
            (plant.clock_wrong, 15),
            (lambda: plant.camera(belt.DARK), 3),
            (lambda: plant.camera(belt.FROZEN), 0.3),  # too short for an alarm
        ]
        memory_mb = []
        for fault, seconds in itertools.cycle(faults):
            time.sleep(CALM_S)
            if not plant.daemon.is_alive():
                raise click.ClickException("the daemon has died")
            memory_mb.append(plant.memory_mb)
            if (folder / "events.jsonl").read_bytes().count(b'"item"') >= items:
                break
            click.echo(f"fault {len(memory_mb)} at {time.monotonic() - plant.started_s.value:.0f} s")
            with fault():
                time.sleep(seconds)
        ended_s = time.monotonic()
        plant.daemon.terminate()
        plant.daemon.join()
        time.sleep(3)
        events, heard = (list(map(json.loads, (folder / file).open())) for file in ("events.jsonl", "heard"))

    reports = [event for event in events if event["type"] == "item"]
    settled_mb = memory_mb[min(len(faults), len(memory_mb) - 1) :]  # once each fault has happened
    click.echo(
        f"{len(reports)} items in {(ended_s - plant.started_s.value) / 60:.0f} minutes, {len(memory_mb) - 1} faults"
    )
    click.echo(dict(belt.account(reports, plant.openings, plant.started_s.value, ended_s, plant.blind_s)))
    click.echo(f"recheck: {dict(Counter(item['reason'] for item in reports if item['reason']))}")
    click.echo(f"alarms: {dict(Counter(e['name'] for e in events if e['type'] == 'alarm' and e['raised']))}")
    click.echo(f"{len({e['id'] for e in events} - {e['id'] for e in heard})} events did not reach the subscriber")
    click.echo(f"memory: {memory_mb[0]:.0f} MB at first, then {min(settled_mb):.0f} to {max(settled_mb):.0f} MB")


if __name__ == "__main__":
    main()
