"""edge-replay"""

import json
from contextlib import closing
from pathlib import Path

import click

from edge.command import Command, note, print_table, with_progress


@click.command(cls=Command, epilog="Example: edge-replay recording --engine new.onnx")
@click.argument("folder", type=Path, metavar="RECORDING")
@click.option("--engine", type=Path, required=True, metavar="MODEL", help="The line's model, or one to try.")
@click.option("--config", "path", type=Path, help="A line.toml to try.  [default: the one recorded]")
@click.option("--json", "as_json", is_flag=True, help="Print each change as a JSON line.")
def main(folder: Path, engine: Path, path: Path | None, as_json: bool) -> None:
    """Sort a recording from edge-run --record again, and list the decisions that change. Nothing moves."""
    import cv2

    from edge.config import Config
    from edge.config.file import read_config
    from edge.engine.classifier import Classifier
    from edge.engine.fitting import fit_to
    from edge.engine.load import load_engine
    from edge.recording.changes import compare, describe
    from edge.recording.replay import replay
    from edge.recording.segments import segment_numbers

    cv2.setNumThreads(1)
    chosen = read_config(path) if path else None
    with closing(load_engine(engine)) as classifier:

        def tool(recorded: Config) -> tuple[Config, Classifier]:
            return chosen or recorded, fit_to(chosen or recorded, path or folder, classifier)

        numbers = segment_numbers(folder)
        results = [compare(each) for each in replay(folder, tool, with_progress(numbers, "Replaying", len(numbers)))]
    changes = [change for _, some in results for change in some]
    if as_json:
        for change in changes:
            was, now = (item and item.model_dump() for item in (change.was, change.now))
            click.echo(json.dumps({"segment": change.segment, "cross_s": change.cross_s, "was": was, "now": now}))
    elif changes:
        rows = [[str(each.segment), f"{each.cross_s:.2f}", describe(each.was), describe(each.now)] for each in changes]
        print_table([["from segment", "cross_s", "was", "would be"], *rows])
    note(f"{len(changes)} of {sum(count for count, _ in results)} decisions would change.")
