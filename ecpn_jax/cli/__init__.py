"""The `ecpn` command. Each subcommand is a thin file that imports its work only when it runs."""

import importlib
import io
import logging
import sys
from typing import Annotated

import typer

from ecpn_jax import __version__
from ecpn_jax.errors import EcpnError

app = typer.Typer(
    help="Grain outlines and size statistics from thin sections and gravel photos.",
    epilog="Example: ecpn segment photos -o out --pixel-size 0.39mm",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for _name in ("demo", "segment", "review", "classify", "measure", "report", "train", "evaluate", "simulate"):
    app.command()(getattr(importlib.import_module(f"{__name__}.{_name}"), _name))


class _PrintedNotes(logging.Handler):
    """To stderr as it is at the time, since a progress bar takes it over."""

    def emit(self, record: logging.LogRecord) -> None:
        print(f"note: {record.getMessage()}", file=sys.stderr)


_NOTES = _PrintedNotes()


def _print_version(asked: bool) -> None:
    if asked:
        print(f"ecpn-jax {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Options that come before the subcommand."""
    logging.getLogger("ecpn_jax.notes").addHandler(_NOTES)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a sample's name may not fit the terminal's encoding
        sys.stdout.reconfigure(errors="backslashreplace", line_buffering=True)
    logging.getLogger("ecpn_jax.notes").propagate = False  # Orbax gives the root a handler of its own
    try:
        app(prog_name="ecpn")
    except (EcpnError, OSError) as error:
        sys.exit(f"error: {error}")
