"""A wall clock that can be set from outside, for a process started with its environment."""

from pathlib import Path


class FakeClock:
    def __init__(self, folder: Path) -> None:
        self._file = folder / "clock"
        self.environment = {
            "LD_PRELOAD": str(next(Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1"))),
            "FAKETIME_TIMESTAMP_FILE": str(self._file),
            "FAKETIME_DONT_FAKE_MONOTONIC": "1",
            "FAKETIME_FORCE_MONOTONIC_FIX": "0",  # else timed waits end early, and threads spin on the GIL
        }
        self.set("+0")

    def set(self, offset: str) -> None:
        """Such as "-400d"."""
        draft = self._file.with_suffix(".new")
        draft.write_text(offset)
        draft.replace(self._file)
