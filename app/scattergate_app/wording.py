"""Any error as a message for the page."""

import logging

from scattergate.errors import ScattergateError
from scattergate.interface import Interface


def message_of(error: BaseException) -> str:
    """Options are named as in the commands that the page shows. A fault of ours goes to the terminal in full."""
    if isinstance(error, ScattergateError):
        return Interface.COMMAND_LINE.spell(error.template)
    if isinstance(error, OSError):
        cause = f"{error.filename}: {error.strerror}" if error.filename and error.strerror else str(error)
        return f"{cause}. Check the path, its permissions and the free space."
    logging.getLogger("scattergate").error("An unexpected error", exc_info=error)
    return (
        "Something went wrong in scattergate itself. Your files and your work are as they were. The window from which "
        "you started it has the details, which would help us to put it right."
    )
