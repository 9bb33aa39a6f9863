"""The real daemon between a drawn belt, a simulated controller and an embedded broker with its monitor."""

import time
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from edge.command import note
from edge.config import Belt, Camera, Config, Controller, Gate, LineTable, Mqtt
from edge.daemon.job import Job
from edge.daemon.loop import run_daemon
from edge.demo.belt import MM_PER_PX, SPEED_MM_S, DrawnBelt
from edge.demo.broker import HOST, embedded_broker
from edge.demo.device import Opening
from edge.demo.landing import Landing, landing
from edge.demo.pty_controller import PtyController
from edge.engine.load import load_engine
from edge.monitor.figures import Counts
from edge.monitor.reading import Reading
from edge.monitor.server import Door, monitoring
from edge.telemetry.broker import read_broker

NAME = "demo"
MODEL = Path(__file__).with_name("drawn_crabs.onnx")
GATES = (
    Gate(name="female", channel=0, position_mm=600, open_ms=40, close_ms=40, classes=("female",)),
    Gate(name="male", channel=1, position_mm=900, open_ms=40, close_ms=40, classes=("male",)),
)
MONITOR_WAIT_S = 10


@dataclass(frozen=True)
class Result:
    landings: Counter[Landing]
    counted: int  # by the monitor


def run_demo(
    seconds: float,
    seed: int,
    events: Path | None,
    annotate: Path | None,
    port: int,
    show_address: Callable[[str], None],
) -> Result:
    openings: list[Opening] = []
    belt = DrawnBelt(seconds, seed)
    with ExitStack() as stack:
        state_dir = Path(stack.enter_context(TemporaryDirectory()))
        broker_port = stack.enter_context(embedded_broker())
        mqtt = Mqtt(url=f"mqtt://{HOST}:{broker_port}", version="3.1.1", pictures=True)
        monitor = stack.enter_context(monitoring(read_broker(mqtt), state_dir, Door(port=port)))
        controller = stack.enter_context(closing(PtyController(openings.append)))
        config = Config(
            line=LineTable(name=NAME, lot="drawn", state_dir=state_dir),
            camera=Camera(mm_per_px=MM_PER_PX, direction="right"),
            belt=Belt(speed_mm_s=SPEED_MM_S),
            controller=(Controller(address=controller.address),),
            gate=GATES,
        )
        monitor.listener.subscribed.wait(MONITOR_WAIT_S)
        show_address(monitor.url)
        note(f"Sorting drawn crabs. To listen: mosquitto_sub -h {HOST} -p {broker_port} -t 'catchline/#'")
        summary = run_daemon(Job(config, load_engine(MODEL), belt, True, True, mqtt, events, annotate))
        counted = _counted(monitor.listener.history.path, summary.items)
    crossed = [crab for crab in belt.crabs if crab.nose_mm + crab.tail_mm <= 2 * belt.travel_mm]
    return Result(Counter(landing(crab, GATES, openings, belt.started_s) for crab in crossed), counted)


def _counted(history: Path, expected: int) -> int:
    """How many items the monitor has, once the last of them have had time to reach it."""
    deadline_s = time.monotonic() + MONITOR_WAIT_S
    with closing(Reading(history)) as reading:
        while (count := Counts(reading.totals(NAME, None)).total) < expected and time.monotonic() < deadline_s:
            time.sleep(0.05)
    return count
