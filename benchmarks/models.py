"""Each run's accuracy, size and speed, in FP32 and INT8, beside eager PyTorch."""

import json
import subprocess
from pathlib import Path

import click

from benchmarks.belts import BIN, WORK, run
from edge.engine.load import load_engine
from edge.engine.references import reference_pictures
from export.comparison import milliseconds_per_crop
from trainer.scoring import load_model

THREADS = 2
ROUNDS = 5


@click.command()
@click.argument("data", type=Path)
@click.argument("runs", type=Path, nargs=-1, required=True)
@click.option("--int8", is_flag=True, help="Also quantise each, calibrating on DATA.")
def main(data: Path, runs: tuple[Path, ...], int8: bool) -> None:
    for folder in runs:
        classifiers = {"PyTorch": load_model(folder)}
        facts = {"PyTorch": ""}
        for precision in ("fp32", "int8") if int8 else ("fp32",):
            out = WORK / f"{folder.name}-{precision}.onnx"
            photos = ("--data", data) if precision == "int8" else ()
            command = [BIN / "edge-export", folder, "--out", out, "--precision", precision, *photos]
            exported = subprocess.run(command, capture_output=True, text=True, check=False)
            if exported.returncode:
                click.echo(f"{folder.name}, {precision}: {exported.stderr.splitlines()[-1]}")
                continue
            scores = json.loads(run(BIN / "edge-eval", out, data, "--json"))
            lines = (exported.stderr + exported.stdout).splitlines()
            classifiers[precision] = load_engine(out, THREADS)
            facts[precision] = "; ".join(
                [
                    "{accuracy:.1%} top-1 and {class_mean_accuracy:.1%} class mean of {photos}".format(**scores),
                    f"{out.stat().st_size / 1e6:.1f} MB",
                    *(" ".join(line.split()) for line in lines if "are INT8" in line or "same answer" in line),
                ]
            )
        crop = reference_pictures(classifiers["fp32"].card)[0]
        # In turns, so that a slow spell of the machine falls on all alike.
        rounds = [[milliseconds_per_crop(each, crop) for each in classifiers.values()] for _ in range(ROUNDS)]
        for name, times_ms in zip(classifiers, zip(*rounds, strict=True), strict=True):
            click.echo(f"{folder.name}, {name}: {sorted(times_ms)[ROUNDS // 2]:.2f} ms; {facts[name]}")


if __name__ == "__main__":
    main()
