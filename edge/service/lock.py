"""One daemon to a state folder. The kernel frees the lock however the daemon ends."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from struct import Struct

from edge.config import Config
from edge.errors import UserError

SERVICE_STATE = Path("/var/lib/catchline")
LOCK_FILE = "lock"
ANOTHER_USER = "the line runs as another user; run this again with sudo"
FLOCK = Struct("hhqqi")  # type, whence, start, length, pid


@contextmanager
def owning(state_dir: Path) -> Iterator[None]:
    state_dir.mkdir(parents=True, exist_ok=True)
    with (state_dir / LOCK_FILE).open("a") as file:
        try:
            fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except (BlockingIOError, PermissionError):
            raise UserError(
                f"{state_dir}: another edge-run (process {owner(state_dir)}) has this state folder; "
                "stop it, or give this line its own [line] state_dir"
            ) from None
        yield


def running_daemon(config: Config) -> int | None:
    """The process id of whatever runs this line, by hand or as a service."""
    return owner(config.line.state_dir) or owner(SERVICE_STATE / config.line.name)


def refuse_if_running(config: Config) -> None:
    """A Modbus device has no lock of its own, and would obey two masters."""
    if pid := running_daemon(config):
        raise UserError(f'another edge-run (process {pid}) is running line "{config.line.name}"; stop it first')


def owner(state_dir: Path) -> int | None:
    """The process id of the daemon that has the folder. The kernel is asked, so it is never out of date."""
    try:
        with (state_dir / LOCK_FILE).open() as file:
            kind, *_, pid = FLOCK.unpack(fcntl.fcntl(file, fcntl.F_GETLK, FLOCK.pack(fcntl.F_WRLCK, 0, 0, 0, 0)))
    except (FileNotFoundError, NotADirectoryError):
        return None
    except PermissionError:
        raise UserError(f"{state_dir}: {ANOTHER_USER}") from None
    return None if kind == fcntl.F_UNLCK else int(pid)
