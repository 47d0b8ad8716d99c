"""The entry point, where errors become messages and exit codes."""

import signal
import sys
from collections.abc import Sequence

from scattergate.errors import ScattergateError
from scattergate.interface import Interface
from scattergate_cli import commands
from scattergate_cli.arguments import parser
from scattergate_cli.terminal import say

STOPPED = 2
INTERRUPTED = 130


def main(argv: Sequence[str] | None = None) -> int:
    """0 means done, 1 that some sample could not be read, and 2 that the command could not do its work."""
    arguments = parser().parse_args(argv)
    # A scheduler's SIGTERM gets the same clean stop as Ctrl-C.
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        return getattr(commands, arguments.command.replace("-", "_"))(arguments)
    except ScattergateError as error:
        say(Interface.COMMAND_LINE.spell(error.template), file=sys.stderr)
    except BrokenPipeError:
        pass
    except OSError as error:
        cause = f"{error.filename}: {error.strerror}" if error.filename else str(error)
        say(
            f"{cause}. Check the path, its permissions and the free space. No file is left half written.",
            file=sys.stderr,
        )
    except KeyboardInterrupt:
        resume = " Run the same command to go on from here." * (arguments.command == "apply")
        say(f"Stopped. No file is left half written.{resume}", file=sys.stderr)
        return INTERRUPTED
    finally:
        signal.signal(signal.SIGTERM, previous)
    return STOPPED
