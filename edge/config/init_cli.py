"""edge-init"""

import os
import socket
from contextlib import closing
from pathlib import Path
from string import Template

import click

from edge.command import Command, note
from edge.errors import UserError

STARTER = Path(__file__).with_name("starter.toml")
FIRST_GATE_MM, GATE_PITCH_MM = 900, 400
GATE = """[[gate]]
name = {label}
channel = {channel}  # the controller's output
position_mm = {position_mm}  # downstream of the middle of the picture
open_ms = 40
close_ms = 40
classes = [{label}]
"""


@click.command(cls=Command, epilog="Example: edge-init --engine crab_sex.onnx --name crab-1")
@click.option("--engine", type=Path, metavar="MODEL", help="A model from edge-export. Each class gets a gate.")
@click.option("--name", default=socket.gethostname, help="The line's name.  [default: the host name]")
@click.option("--source", default="/dev/video0", show_default=True, help="The camera.")
@click.option("--out", type=Path, default="line.toml", show_default=True)
def main(engine: Path | None, name: str, source: str, out: Path) -> None:
    """Write a commented line.toml to start from."""
    from edge.camera.opening import is_stored
    from edge.config.file import parse_config
    from edge.engine.load import load_engine

    if out.exists():
        raise UserError(f"{out}: is there already; move it away, or give another --out")
    engine_key = '# engine = "model.onnx"  # from `edge-export`'
    gates = "".join(f"# {line}\n" for line in _gate("female", 0).splitlines())
    if engine:
        with closing(load_engine(engine)) as classifier:
            gates = "\n".join(_gate(label, channel) for channel, label in enumerate(classifier.card.classes))
        engine_key = f"engine = {_quoted(os.path.relpath(engine, out.parent))}"
    if not source.startswith("/") and is_stored(Path(source)):
        source = os.path.relpath(source, out.parent)
    values = {"name": _quoted(name), "engine": engine_key, "source": _quoted(source), "gates": gates.rstrip()}
    text = Template(STARTER.read_text()).substitute(values)
    parse_config(text, out)
    out.write_text(text, encoding="utf-8")
    note(f"Wrote {out}. Next: edge-calibrate camera, then belt, then gates.")


def _gate(label: str, channel: int) -> str:
    return GATE.format(label=_quoted(label), channel=channel, position_mm=FIRST_GATE_MM + channel * GATE_PITCH_MM)


def _quoted(text: str) -> str:
    import tomlkit

    return tomlkit.string(text).as_string()
