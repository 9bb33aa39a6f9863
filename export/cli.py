"""edge-export"""

from pathlib import Path

import click

from edge.command import Command, note
from edge.errors import UserError


@click.command(cls=Command, epilog="Example: edge-export fish --out fish.onnx")
@click.argument("run", type=Path)
@click.option("--out", type=Path, required=True, metavar="FILE", help="The .onnx file to write.")
def main(run: Path, out: Path) -> None:
    """Turn the run folder RUN into one file that edge-run loads, and check it against PyTorch."""
    if out.suffix.lower() != ".onnx":
        raise UserError(f"{out}: only ONNX can be written; end the name with .onnx")
    if not run.is_dir():
        raise UserError(f"{run}: no such run folder; give the one that edge-train wrote")
    note(f"Exporting {run}")
    from export.to_onnx import export_onnx

    parity = export_onnx(run, out)
    click.echo(
        f"Wrote {out} ({out.stat().st_size / 1e6:.1f} MB). On {parity.pictures} test pictures, "
        f"{parity.runtime} matches PyTorch within {parity.difference:.0e}."
    )
