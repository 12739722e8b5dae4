"""The command line. Heavy imports wait inside each command, so that --help answers at once."""

import atexit
import gc
import io
import sys

import typer

from semilatent.cli import commands, experiments, new_classes  # noqa: F401 (they add commands)
from semilatent.cli.arguments import app
from semilatent.errors import SemilatentError


def main() -> None:
    """Run a command. Any failure that a user can cause ends in one line on stderr."""
    gc.set_threshold(10_000)  # Walking the libraries' objects is a fifth of the time to load them
    atexit.register(gc.freeze)  # and to leave.
    if isinstance(sys.stdout, io.TextIOWrapper):  # Its encoding may lack a name's letters.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        status = app(standalone_mode=False)
    except (SemilatentError, OSError) as error:
        _fail(str(error), 1)
    except MemoryError:
        _fail("There is not enough memory for this job.", 1)
    except typer.Abort:
        _fail("Stopped.", 130)
    except typer.TyperException as error:
        _fail(f"{error.format_message()} See --help.", 2)
    else:
        sys.exit(status)


def _fail(message: str, status: int) -> None:
    print("Error:", " ".join(message.split()), file=sys.stderr)
    sys.exit(status)
