"""Small files that people write."""

import io
from pathlib import Path

from edge.errors import UserError


def read_bytes(path: Path, max_bytes: int) -> bytes:
    with path.open("rb") as file:
        content = file.read(max_bytes + 1)
    if len(content) > max_bytes:
        raise UserError(f"{path}: is over {max_bytes // 1000:,} kB, too large for a file of this kind; check the path")
    return content


def read_text(path: Path, max_bytes: int) -> str:
    try:
        return io.TextIOWrapper(io.BytesIO(read_bytes(path, max_bytes)), "utf-8-sig").read()
    except UnicodeDecodeError:  # which would quote the text, and that may be a password
        raise UserError(f"{path}: is not UTF-8 text; save it again with the encoding UTF-8") from None
