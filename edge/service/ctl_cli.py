"""edge-ctl"""

import os
from pathlib import Path

import click

from edge.command import Command, note
from edge.errors import UserError
from edge.service.signals import Request


@click.command(cls=Command, epilog="Example: sudo edge-ctl pause crab-1")
@click.argument("action", type=click.Choice(["pause", "resume", "reload"]))
@click.argument("line", required=False)
@click.option("--config", "path", type=Path, help="For a line that is no service.  [default: as for edge-run]")
def main(action: str, line: str | None, path: Path | None) -> None:
    """Pause a running line for wash-down, resume and re-arm it, or reload its model, routes and lot.

    LINE is the name that a service was installed under.
    """
    from edge.config.file import find_config, read_config
    from edge.service.lock import ANOTHER_USER, SERVICE_STATE, owner

    if line:
        state_dir = SERVICE_STATE / line
    elif path := path or find_config():
        state_dir = read_config(path).line.state_dir
    else:
        raise UserError("there is no line.toml here; name the LINE, or give --config")
    if not (pid := owner(state_dir)):
        raise UserError(f"{state_dir}: no edge-run is using this state folder; start it, or name another line")
    try:
        os.kill(pid, Request[action.upper()].value)
    except PermissionError:
        raise UserError(f"{state_dir}: {ANOTHER_USER}") from None
    note(f"Asked the line to {action}.")
