"""The base of everything that a result has to say."""

import re

from msgspec import Struct


class Reason(Struct, frozen=True, tag=True):
    """A fact about a result, with its figures and no words. `report/wording` puts each kind into English."""

    @property
    def code(self) -> str:
        """The kind's name for programs, such as `too_few_events`."""
        return re.sub(r"(?<!^)(?=[A-Z])", "_", type(self).__name__).lower()
