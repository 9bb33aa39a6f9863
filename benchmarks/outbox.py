"""The outbox's size, what an event costs the frame loop, and a backlog draining while the demo's belt is sorted."""

import itertools
import subprocess
import time
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from benchmarks.mosquitto import HOST, Mosquitto
from benchmarks.traffic import ITEMS_PER_S, fast_line
from edge.config import Belt, Camera, Config, LineTable, Mqtt
from edge.daemon.job import Job
from edge.daemon.loop import run_daemon
from edge.demo.belt import MM_PER_PX, SPEED_MM_S, DrawnBelt
from edge.demo.run import GATES, MODEL
from edge.engine.load import load_engine
from edge.inbox import Inbox
from edge.telemetry.journal import WRITE_EVERY_S, Journal
from edge.telemetry.outbox import Letter, Outbox
from edge.telemetry.publisher import Publisher, Stamper, topic_of
from edge.telemetry.tally import Tally


@click.command()
@click.option("--events", default=100_000, help="In the backlog.")
@click.option("--seconds", default=30.0, help="Of belt, with the backlog and without.")
def main(events: int, seconds: float) -> None:
    click.echo(f"{_publishing_us():.0f} µs of the frame loop for each event")
    with TemporaryDirectory() as name, Mosquitto(folder := Path(name)) as broker:
        port = broker.port
        click.echo(f"without a backlog: {_sort(folder, port, seconds)}")
        path = folder / "outbox.sqlite"
        events, line_s = _fill(path, events)
        size = path.stat().st_size
        click.echo(
            f"{size / events:.0f} bytes an event on disk: {size / line_s * 3 * 86_400 / 1e6:.0f} MB "
            f"for three days at {60 * ITEMS_PER_S} items a minute"
        )
        command = f"mosquitto_sub -h {HOST} -p {port} -t {topic_of('backlog', '#')} -C {events} -W 120 -F %U"
        with (arrivals := folder / "arrivals").open("w") as file, subprocess.Popen(command.split(), stdout=file):
            time.sleep(1)
            click.echo(f"with a backlog:    {_sort(folder, port, seconds)}")
        times_s = [float(each) for each in arrivals.read_text().split()]
        click.echo(f"{len(times_s)} of {events} events reached a subscriber in {times_s[-1] - times_s[0]:.1f} s")


def _publishing_us() -> float:
    events = [event for second in itertools.islice(fast_line(1), 400) for event in second]
    with closing(Journal("line", None, None, Inbox())) as journal:
        publisher, start_s = Publisher([Tally(1000), journal]), time.thread_time()
        publisher.publish(events)
        return 1e6 * (time.thread_time() - start_s) / len(events)


def _fill(path: Path, enough: int) -> tuple[int, int]:
    """In batches the size of a running line's. Returns the events, and the seconds of line that they stand for."""
    stamper, line, line_s = Stamper(), fast_line(1), 0
    with closing(Outbox(path, 10**12)) as outbox:
        while outbox.depth < enough:
            letters = [Letter(topic_of("backlog", event.type), stamper.stamp(event)) for event in next(line)]
            step = int(len(letters) * WRITE_EVERY_S) + 1
            for start in range(0, len(letters), step):
                outbox.store(letters[start : start + step])
            line_s += 1
        return outbox.depth, line_s


def _sort(folder: Path, port: int, seconds: float) -> dict[str, object]:
    mqtt = Mqtt(url=f"mqtt://{HOST}:{port}")
    config = Config(
        line=LineTable(name="benchmark", state_dir=folder),
        camera=Camera(mm_per_px=MM_PER_PX, direction="right"),
        belt=Belt(speed_mm_s=SPEED_MM_S),
        mqtt=mqtt,
        gate=GATES,
    )
    job = Job(config, load_engine(MODEL), DrawnBelt(seconds, 1), in_real_time=True, drives_gates=False, mqtt=mqtt)
    return run_daemon(job).model_dump(exclude={"type", "bins"})


if __name__ == "__main__":
    main()
