"""A monitor with a large history: how fast its pages answer while every line sends 1,500 items a minute."""

import itertools
import logging
import statistics
import subprocess
import sys
import time
import urllib.request
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from datetime import datetime, timezone
from pathlib import Path
from tempfile import TemporaryDirectory

import click
from paho.mqtt.publish import multiple

from benchmarks.mosquitto import HOST, Mosquitto
from benchmarks.traffic import ITEMS_PER_S, fast_line
from edge.command import print_table, with_progress
from edge.events import ItemEvent
from edge.monitor.figures import Counts
from edge.monitor.history import History
from edge.monitor.incoming import Item
from edge.monitor.line_state import now_s
from edge.monitor.reading import Reading
from edge.telemetry.publisher import Stamper, topic_of

PAGES = (
    "/",
    "/line?line=line-0",
    "/line?line=line-0&period=today",
    "/line?line=line-0&lot=2027-014",
    "/reports",
    "/totals.csv?from=2020-01-01&to=2999-01-01",
    "/metrics",
)


def measure(items: int, lines: int, seconds: int) -> dict[str, list[float]]:
    """The milliseconds of each answer, by page."""
    names = [f"line-{number}" for number in range(lines)]
    with TemporaryDirectory() as name, Mosquitto(folder := Path(name)) as broker, ProcessPoolExecutor(1) as sender:
        port = broker.port
        history = folder / "history.sqlite"
        _fill(history, names, items)
        stored = _count(history)
        click.echo(f"{stored} items stored in {history.stat().st_size / 1e6:.0f} MB")
        program = Path(sys.executable).with_name("edge-monitor")
        command = [str(program), "--mqtt", f"mqtt://{HOST}:{port}", "--port", "0", "--state-dir", name]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as monitor:
            try:
                assert monitor.stdout
                url = monitor.stdout.readline().split()[-1]
                sending = sender.submit(_send, port, names, seconds)
                answers_ms: defaultdict[str, list[float]] = defaultdict(list)
                for page in itertools.takewhile(lambda _: not sending.done(), itertools.cycle(PAGES)):
                    start_s = time.monotonic()
                    urllib.request.urlopen(url + page).read()
                    answers_ms[page].append(1000 * (time.monotonic() - start_s))
                    time.sleep(0.2)
                sent, sent_s = lines * seconds * ITEMS_PER_S, time.monotonic()
                while _count(history) < stored + sent and time.monotonic() < sent_s + 60:
                    time.sleep(0.05)
                click.echo(
                    f"{sent} items sent in {sending.result():.1f} s; "
                    f"{_count(history) - stored} counted {time.monotonic() - sent_s:.1f} s later"
                )
            finally:
                monitor.terminate()
    return answers_ms


@click.command()
@click.option("--items", default=5_000_000, help="Stored beforehand, up to now.")
@click.option("--lines", default=20)
@click.option("--seconds", default=60, help="Of live traffic.")
def main(items: int, lines: int, seconds: int) -> None:
    answers_ms = measure(items, lines, seconds)
    rows = [(page, f"{statistics.median(each):.0f}", f"{max(each):.0f}") for page, each in answers_ms.items()]
    print_table([("Page", "Median ms", "Slowest ms"), *rows])


def _fill(path: Path, names: list[str], items: int) -> None:
    """Through the monitor's own writer, a minute at a time, from an hour's worth of different items."""
    stamper, per_minute = Stamper(), 60 * ITEMS_PER_S
    events = (event for second in itertools.islice(fast_line(0), 3600) for event in second)
    pool = itertools.cycle([Item.model_validate_json(stamper.stamp(e)) for e in events if isinstance(e, ItemEvent)])
    minutes = -(-items // (per_minute * len(names)))
    start_s = now_s() - 60 * minutes
    with closing(History(path, keep_days=365)) as history:
        for minute in with_progress(range(minutes), "Filling the history", minutes):
            stamps = [
                {
                    "id": f"stored-{number + 1}",
                    "time": datetime.fromtimestamp(start_s + number / ITEMS_PER_S, timezone.utc),
                }
                for number in range(minute * per_minute, (minute + 1) * per_minute)
            ]
            history.record([(name, next(pool).model_copy(update=each)) for name in names for each in stamps], now_s())


def _send(port: int, names: list[str], seconds: int) -> float:
    logging.disable()  # paho logs an error for each clean disconnection
    lines = [(name, Stamper(), fast_line(seed)) for seed, name in enumerate(names)]
    start_s = time.monotonic()
    for second in range(seconds):
        time.sleep(max(0, start_s + second - time.monotonic()))
        multiple(
            [(topic_of(name, e.type), stamper.stamp(e), 1, False) for name, stamper, line in lines for e in next(line)],
            HOST,
            port,
        )
    return time.monotonic() - start_s


def _count(path: Path) -> int:
    with closing(Reading(path)) as reading:
        return sum(Counts(reading.totals(line, None)).total for line in reading.lines())


if __name__ == "__main__":
    main()
