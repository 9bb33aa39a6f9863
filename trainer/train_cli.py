"""edge-train"""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from edge.command import Command, note

DEFAULT_MODEL = "mobilenetv3_large_100.ra_in1k"


@click.command(cls=Command, epilog="Example: edge-train photos --out fish --minutes 5")
@click.argument("data", type=Path)
@click.option("--out", "run", type=Path, required=True, metavar="RUN", help="The run folder to write.")
@click.option("--model", default=DEFAULT_MODEL, show_default=True, help="Any timm backbone.")
@click.option("--minutes", type=click.FloatRange(0, 1e5, min_open=True), help="Fit the run into this time.")
@click.option("--epochs", type=click.IntRange(1), help="Passes over the photos.")
@click.option("--size", type=click.IntRange(32, 1024), default=128, help="Input side in px.  [default: 128]")
@click.option(
    "--seed", type=click.IntRange(0, 2**32), default=0, help="Picks the split and the augmentation."
)
@click.option("--from-scratch", is_flag=True, help="Start from random weights and download nothing.")
def main(
    data: Path,
    run: Path,
    model: str,
    minutes: float | None,
    epochs: int | None,
    size: int,
    seed: int,
    from_scratch: bool,
) -> None:
    """Train a classifier on DATA: a folder of class folders, or one with train/, val/ and test/.

    A folder below a class holds the photos of one animal. A PNG with transparency is a cut-out.
    """
    deadline_s = time.monotonic() + 60 * minutes if minutes else None
    from trainer.scoring import describe
    from trainer.train import Options, train

    with _progress() as report:
        card = train(data, run, Options(model, size, seed, not from_scratch, epochs, deadline_s), report)
    for name, measured in card.measured.items():
        click.echo(f"{name}: {describe(measured)}")
    click.echo(f"Items under {card.min_confidence:.0%} confidence will go to recheck.")
    click.echo(f"Next: edge-export {run} --out {run}.onnx")


@contextmanager
def _progress() -> Iterator[Callable[[float, float], None]]:
    """A bar in a terminal; in a log, a line for each tenth."""
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    bar = Progress(console=console, transient=True, disable=not console.is_terminal)
    task = bar.add_task("Training", total=1)

    def report(done: float, loss: float) -> None:
        bar.start()
        if bar.disable and int(10 * done) > int(10 * bar.tasks[0].completed):
            note(f"{done:.0%} trained, loss {loss:.3f}")
        bar.update(task, completed=done, description=f"Training, loss {loss:.2f}")

    try:
        yield report
    finally:
        bar.live.stop()
