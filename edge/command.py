"""What every command shares: mistakes end as one line and exit status 2."""

import sys
from collections.abc import Iterable, Sequence
from typing import Any, NoReturn, TypeVar

import click

from edge.errors import UserError

T = TypeVar("T")


class Command(click.Command):
    def main(self, *args: Any, **kwargs: Any) -> Any:
        try:
            return super().main(*args, **{**kwargs, "standalone_mode": False})
        except click.UsageError as error:
            _fail(f"{error.format_message()} See --help.")
        except UserError as error:
            _fail(str(error))
        except OSError as error:
            _fail(f"{error.filename}: {error.strerror}; check the path" if error.filename else str(error))
        except ModuleNotFoundError as error:
            _fail(f'this needs {error.name}; in the Catchline folder, run: pip install ".[train]"')
        except click.Abort:
            sys.exit(130)


def _fail(message: str) -> NoReturn:
    click.echo(" ".join(message.splitlines()), err=True)
    sys.exit(2)


def note(message: str) -> None:
    """Tell the person, leaving standard output to results."""
    click.echo(message, err=True)


def with_progress(work: Iterable[T], description: str, total: int) -> Iterable[T]:
    from rich.console import Console
    from rich.progress import track

    console = Console(stderr=True)
    return track(work, description, total, console=console, transient=True, disable=not console.is_terminal)


def print_table(rows: Sequence[Sequence[str]], stderr: bool = False) -> None:
    """The first row is the heading."""
    from rich.console import Console
    from rich.table import Table

    table = Table(*rows[0], box=None, pad_edge=False)
    for row in rows[1:]:
        table.add_row(*row)
    console = Console(stderr=stderr, markup=False, emoji=False, highlight=False)
    console.width = console.width if console.is_terminal else 1000  # a log should not cut names short
    console.print(table)
