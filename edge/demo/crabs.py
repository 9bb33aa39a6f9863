"""Draws crabs lying on their backs. The male's abdomen is narrow and the female's broad."""

from pathlib import Path

import click
import cv2
import numpy as np
from numpy.random import Generator

from edge.arrays import Picture, Points
from edge.command import Command, with_progress

SEXES = ("female", "male")
SIDE_PX = 256
BODY_PX = 58  # half the width of the shell, and the unit of every shape below
SHELLS = np.array([(60, 110, 90), (50, 90, 170), (70, 140, 170), (90, 110, 120)])
# Half-widths from the hinge at the rear to the tip.
ABDOMENS = {"female": (0.40, 0.50, 0.50, 0.43, 0.28, 0.08), "male": (0.34, 0.27, 0.15, 0.10, 0.08, 0.03)}


def draw_crab(sex: str, rng: Generator) -> Picture:
    """A cut-out. Colour and pose are drawn alike for both sexes, so only the abdomen tells."""
    canvas = np.zeros((SIDE_PX, SIDE_PX, 4), np.uint8)
    shell = SHELLS[rng.integers(len(SHELLS))] * rng.uniform(0.8, 1.2, 3)
    belly = (shell + np.array([190, 215, 230]) * 2) / 3
    for side in (-1, 1):
        for place, angle in enumerate((-0.35, 0.05, 0.45, 0.9)):
            root = np.array([0.75 - 0.06 * place, -0.1 + 0.2 * place])
            _limb(canvas, side, root, angle + rng.normal(0, 0.1), (0.6, 0.45, 0.25), (9, 7, 4), shell, rng)
        _limb(
            canvas,
            side,
            np.array([0.65, -0.4]),
            rng.normal(-0.7, 0.1),
            (0.5, -0.5, -0.3),
            (13, 20, 8),
            shell,
            rng,
        )

    turn = np.linspace(0, 2 * np.pi, 48, endpoint=False)
    body = np.c_[np.cos(turn) * (1 - 0.18 * np.sin(turn)), np.sin(turn) * rng.uniform(0.72, 0.84)]
    _plate(canvas, body, shell)
    _plate(canvas, body * 0.82 + (0, 0.08), belly)
    for row in (-0.15, 0.1, 0.35):
        _stroke(canvas, np.array([(-0.72, row - 0.05), (0, row + 0.1), (0.72, row - 0.05)]), belly * 0.75, 1)

    half_widths = np.array(ABDOMENS[sex]) * rng.uniform(0.85, 1.12)
    edge = np.c_[half_widths, np.linspace(0.7, rng.uniform(-0.35, -0.2), len(half_widths))]
    tint = belly * rng.uniform(0.6, 0.9)
    _plate(canvas, np.r_[edge, edge[::-1] * (-1, 1)], tint)
    for x, y in edge[1:-1]:
        _stroke(canvas, np.array([(-x, y), (x, y)]), tint * 0.7, 1)

    mottle = cv2.resize(rng.normal(1, 0.07, (24, 24)), (SIDE_PX, SIDE_PX), interpolation=cv2.INTER_CUBIC)
    canvas[..., :3] = np.clip(canvas[..., :3] * mottle[..., None], 0, 255)
    return canvas


def _limb(
    canvas: Picture,
    side: int,
    root: Points,
    angle: float,
    lengths: tuple[float, ...],
    widths_px: tuple[int, ...],
    colour: Points,
    rng: Generator,
) -> None:
    """Jointed. A negative length bends the joint forwards, as a claw does."""
    for length, width_px in zip(lengths, widths_px, strict=True):
        angle -= 1.15 * (length < 0)
        tip = root + abs(length) * np.array([np.cos(angle), np.sin(angle)])
        segment = np.array([root, tip]) * (side, 1)
        _stroke(canvas, segment, colour * 0.55, width_px + 2)
        _stroke(canvas, segment, colour * rng.uniform(1, 1.25), width_px - 1)
        root, angle = tip, angle + rng.uniform(0.15, 0.5)


def _plate(canvas: Picture, outline: Points, colour: Points) -> None:
    cv2.fillPoly(canvas, [_pixels(outline)], [*colour.tolist(), 255], cv2.LINE_AA)
    _stroke(canvas, np.r_[outline, outline[:1]], colour * 0.5, 2)


def _stroke(canvas: Picture, points: Points, colour: Points, width_px: int) -> None:
    cv2.polylines(canvas, [_pixels(points)], False, [*colour.tolist(), 255], width_px, cv2.LINE_AA)


def _pixels(points: Points) -> Points:
    return np.array(np.round(points * BODY_PX + SIDE_PX / 2), np.int32)


@click.command(cls=Command, epilog="Example: python -m edge.demo.crabs drawings")
@click.argument("out", type=Path)
@click.option("--count", type=click.IntRange(1), default=400, show_default=True, help="Of each sex.")
def main(out: Path, count: int) -> None:
    """Write drawn crabs into OUT, in the layout that edge-train reads."""
    rng = np.random.default_rng(0)
    for sex in SEXES:
        (out / sex).mkdir(parents=True, exist_ok=True)
        for number in with_progress(range(count), sex, count):
            cv2.imwrite(str(out / sex / f"{number:04}.png"), draw_crab(sex, rng))


if __name__ == "__main__":
    main()
