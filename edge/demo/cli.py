"""edge-demo"""

from pathlib import Path

import click

from edge.command import Command


@click.command(cls=Command, epilog="Example: edge-demo --seconds 10 --annotate demo.mp4")
@click.option("--seconds", type=click.FloatRange(3, 86_400), default=20, help="How long the belt runs.  [default: 20]")
@click.option("--seed", type=click.IntRange(1), default=1, help="Another number draws other crabs.")
@click.option("--events", type=Path, metavar="FILE", help="Append events here, one JSON object a line.")
@click.option("--annotate", type=Path, metavar="VIDEO", help="Save a video with outlines, labels and routes.")
def main(seconds: float, seed: int, events: Path | None, annotate: Path | None) -> None:
    """Sort drawn crabs by sex, with no hardware or network."""
    from edge.demo.run import run_demo

    result = run_demo(seconds, seed, events, annotate)
    landed = result.landings
    click.echo(f"MQTT delivered {result.messages['item']} item and {result.messages['gate']} gate events.")
    click.echo(
        f"{landed['right']} of {landed.total()} crabs landed in the right bin "
        f"({landed['recheck']} recheck, {landed['wrong']} wrong bin, {landed['clipped']} clipped)."
    )
    click.echo("The crabs are drawn and the gates simulated, so this says nothing of accuracy on real animals.")
