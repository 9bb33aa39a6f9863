"""What a labelling tool says of one photo, whatever its format."""

from dataclasses import dataclass
from pathlib import Path

from edge.arrays import Floats
from edge.errors import UserError
from edge.text_file import read_text

MAX_BYTES = 10_000_000
MAX_BOXES = 1000


@dataclass(frozen=True, eq=False)
class BoxedPhoto:
    path: Path
    boxes: Floats  # in shares of the upright photo's width and height
    labels: tuple[str, ...]

    def __post_init__(self) -> None:
        if len(self.labels) > MAX_BOXES:
            raise UserError(f"{self.path}: has over {MAX_BOXES} boxes; cut it into smaller photos")


def read_lines(path: Path) -> list[str]:
    return [line.strip() for line in read_text(path, MAX_BYTES).splitlines() if line.strip()]
