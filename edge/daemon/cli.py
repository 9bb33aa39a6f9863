"""edge-run"""

from pathlib import Path
from typing import Any

import click

from edge.command import Command
from edge.service.signals import holding_requests


@click.command(cls=Command, epilog="Example: edge-run --engine fish.onnx --source belt.mp4 --events out.jsonl")
@click.option("--engine", type=Path, metavar="MODEL", help="A model from edge-export, in place of the config's.")
@click.option("--config", "config_path", type=Path, help="[default: ./line.toml, else /etc/catchline/line.toml]")
@click.option("--source", help="A clip, a photo folder or a camera, in place of the config's.")
@click.option("--events", type=Path, metavar="FILE", help="Append events here, one JSON object a line.")
@click.option("--mqtt", metavar="URL", help="Publish to this broker, in place of the config's.")
@click.option("--realtime", is_flag=True, help="Pace a clip, and drop frames, as a camera would; wait for new photos.")
@click.option("--drive-gates", is_flag=True, help="Let a clip move the real gates. Implies --realtime.")
@click.option("--annotate", type=Path, metavar="VIDEO", help="Draw outlines, labels and routes on the video.")
@click.option("--record", type=Path, metavar="DIR", help="Keep the newest frames here, for edge-replay.")
@click.option("--collect", type=Path, metavar="DIR", help="Save each animal here, for edge-train. Needs no model.")
@click.option("--label", metavar="CLASS", help="With --collect: the class of every animal on the belt.")
@click.option("--doubtful", is_flag=True, help="With --collect: keep only those that the model is unsure of.")
@click.option(
    "--quota-mb", type=click.IntRange(1), default=2000, show_default=True, help="For each of --record and --collect."
)
def main(**options: Any) -> None:
    """Watch a belt, classify each animal, drive the gates and report what happened."""
    with holding_requests() as early_requests:
        from edge.daemon.loop import run_daemon
        from edge.daemon.options import Options, open_job

        with open_job(Options(**options)) as job:
            run_daemon(job, early_requests)
