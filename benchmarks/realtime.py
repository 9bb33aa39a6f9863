"""edge-run in real time on a simulated belt, scored by what its controller's outputs really did."""

import json
import multiprocessing
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing
from multiprocessing.sharedctypes import Synchronized
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import click
import numpy as np

from benchmarks.belts import make_belt, read_events, score
from benchmarks.mosquitto import HOST, Mosquitto
from edge.camera.clip import Clip
from edge.config.file import read_config
from edge.daemon import cli as run_cli
from edge.demo.avr_board import PINOUTS, AvrBoard
from edge.demo.controller import SimulatedController
from edge.demo.device import Opening
from edge.demo.pty_controller import PtyController
from edge.messages import Frame

MM_PER_COUNT = 0.5


def measure(model: Path, belt: Path, firmware: str | None = None, encoder: bool = False) -> dict[str, Any]:
    openings: list[Opening] = []
    processes = multiprocessing.get_context("spawn")
    started_s = processes.Value("d", 0)
    device = AvrBoard(openings.append, firmware) if firmware else SimulatedController(openings.append)
    if encoder:
        truth = json.loads((belt / "truth.json").read_text())
        times_s, counts = np.arange(len(truth["travel_mm"])) / truth["fps"], np.array(truth["travel_mm"]) / MM_PER_COUNT
        device.count_at = lambda now_s: int(np.interp(now_s - (started_s.value or now_s), times_s, counts))

    config, events = belt / "wired.toml", belt / "events.jsonl"
    events.unlink(missing_ok=True)
    with ExitStack() as stack:
        address = stack.enter_context(closing(PtyController(device))).address
        port = stack.enter_context(Mosquitto(state := Path(stack.enter_context(TemporaryDirectory())))).port
        wiring = f'[line]\nstate_dir = "{state}"\n[mqtt]\nurl = "mqtt://{HOST}:{port}"\n'
        wiring += f'[[controller]]\naddress = "{address}"\n'
        wiring += f"encoder_mm_per_count = {MM_PER_COUNT}\n" * encoder
        config.write_text(f"{(belt / 'line.toml').read_text()}\n{wiring}")
        options = ["--engine", str(model), "--config", str(config), "--events", str(events), "--drive-gates"]
        daemon = processes.Process(target=_run, args=(options, started_s))
        daemon.start()
        daemon.join()

    names, zero_s = {gate.channel: gate.name for gate in read_config(config).gate}, started_s.value
    edges = [
        {"type": "gate", "gate": names[each.channel], "open_s": each.open_s - zero_s, "close_s": each.close_s - zero_s}
        for each in openings
    ]
    from_pins = belt / "pins.jsonl"
    from_pins.write_text("".join(json.dumps(event) + "\n" for event in edges + read_events(events, "item")))
    summary = read_events(events, "summary")[0]
    return {
        **score(belt, from_pins),
        **{key: summary[key] for key in ("frames", "dropped_frames", "latency_p50_ms", "latency_p99_ms")},
        "reasons": summary["recheck"],
        "pulses": len(edges),
        "gate_events": len(read_events(events, "gate")),
    }


def _run(options: list[str], started_s: "Synchronized[float]") -> None:
    """edge-run, telling when its clip began: the belt, and so the encoder, start then."""
    frames = Clip.frames

    def timed(clip: Clip, stop: threading.Event) -> Iterator[Frame]:
        for frame in frames(clip, stop):
            started_s.value = started_s.value or time.monotonic()
            yield frame

    with patch.object(Clip, "frames", timed):
        run_cli.main(options)


@click.command()
@click.argument("model", type=Path)
@click.argument("scene")
@click.option("--items", default=200)
@click.option("--seed", default=1)
@click.option("--firmware", type=click.Choice(list(PINOUTS)), help="The real firmware, under simavr.")
@click.option("--encoder", is_flag=True)
def main(model: Path, scene: str, items: int, seed: int, firmware: str | None, encoder: bool) -> None:
    click.echo(json.dumps(measure(model, make_belt(scene, "blue", "right", items, seed), firmware, encoder)))


if __name__ == "__main__":
    main()
