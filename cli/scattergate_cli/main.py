"""Where errors become messages and exit codes."""

import sys
from collections.abc import Sequence

from scattergate.errors import ScattergateError
from scattergate.interface import Interface
from scattergate_cli.arguments import parser
from scattergate_cli.commands import COMMANDS
from scattergate_cli.terminal import say

STOPPED = 2
INTERRUPTED = 130


def main(argv: Sequence[str] | None = None) -> int:
    """Runs a command, in any thread.

    Args:
        argv: The command and its options. The default is the process's own.

    Returns:
        0 if it is done, 1 if some sample could not be read, and 2 if the command could not do its work.
    """
    arguments = parser().parse_args(argv)
    try:
        return COMMANDS[arguments.command](arguments)
    except ScattergateError as error:
        say(Interface.COMMAND_LINE.spell(error.template), file=sys.stderr)
    except BrokenPipeError:
        pass  # Whoever read the output, such as `head`, has had enough.
    except OSError as error:
        cause = f"{error.filename}: {error.strerror}" if error.filename and error.strerror else str(error)
        advice = "Check the path, its permissions and the free space. No file is left half written."
        say(f"{cause}. {advice}", file=sys.stderr)
    except KeyboardInterrupt:
        message = "Stopped. No file is left half written."
        if arguments.command == "apply":
            message += " Run the same command to go on from here."
        say(message, file=sys.stderr)
        return INTERRUPTED
    return STOPPED
