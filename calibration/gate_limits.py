"""How closely animals may follow one another, and a plan of the gates."""

from collections.abc import Sequence

from calibration.pictures import BLUE, INK, MARGIN_PX, ORANGE, ROW_PX, WIDTH_PX, blank, draw, write
from edge.arrays import Picture
from edge.config import Config, Gate
from edge.sorting.openings import least_gap_mm

USUAL_SPEEDS_MM_S = (300, 600, 900)


def limits(config: Config, length_mm: float, slack_s: float) -> list[str]:
    """In words. With no speed stated, for a few usual ones."""
    findings = []
    for speed_mm_s in [config.belt.speed_mm_s] if config.belt.speed_mm_s else USUAL_SPEEDS_MM_S:
        gap_mm, name = max((least_gap_mm(gate, speed_mm_s, slack_s), gate.name) for gate in config.gate)
        findings.append(
            f'At {speed_mm_s:g} mm/s animals need {gap_mm:.0f} mm between them (for gate "{name}"): '
            f"at most {60 * speed_mm_s // (length_mm + gap_mm):.0f} a minute in each lane, if {length_mm:g} mm long."
        )
    return findings


def draw_plan(gates: Sequence[Gate]) -> Picture:
    """The gates along the belt, to scale."""
    picture = blank(2 * ROW_PX * (len(gates) + 1))
    px_per_mm = (WIDTH_PX - 2 * MARGIN_PX) / max(gate.position_mm for gate in gates)
    draw(picture, [(MARGIN_PX, ROW_PX), (MARGIN_PX, len(picture) - ROW_PX / 2)], ORANGE, 3)
    write(picture, "origin", (MARGIN_PX - 20, ROW_PX - 8))
    for row, gate in enumerate(sorted(gates, key=lambda gate: gate.position_mm), 1):
        x, y = MARGIN_PX + gate.position_mm * px_per_mm, (2 * row + 0.5) * ROW_PX
        draw(picture, [(MARGIN_PX, y), (x, y)], INK)
        draw(picture, [(x, y - 6), (x, y + 10)], BLUE, 5)
        label = f"{gate.name}: {gate.position_mm:g} mm, opens in {gate.open_ms:g} ms, shuts in {gate.close_ms:g} ms"
        write(picture, label, (MARGIN_PX + 10, y - 12))
    return picture
