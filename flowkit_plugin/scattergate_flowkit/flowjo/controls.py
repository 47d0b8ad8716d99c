"""Telling compensation controls from the tubes that FlowJo merely files with them."""

import re
from collections.abc import Iterable

COMPENSATION = "Compensation"

# What BD's Diva calls the tubes of its compensation setup, the unstained one included.
_INSTRUMENT_CONTROL = re.compile(r"compensation[ _-]?controls?", re.IGNORECASE)
# FlowJo's default rule for the group. It also catches "compound 3" and "complete medium".
_FILED_BY_FLOWJO = re.compile("comp|unstained", re.IGNORECASE)
_CONTROL_WORDS = {"comp", "comps", "compensation", "compbeads", "compcontrol", "ultracomp", "bead", "beads"}
_WORD = re.compile("[A-Z]?[a-z]+|[A-Z]+")


def is_compensation_control(names: Iterable[str], in_compensation_group: bool) -> bool:
    """Whether a tube was recorded to compensate the others.

    Args:
        names: The tube's file name, its $FIL, and its name in the workspace.
        in_compensation_group: Whether the workspace has it in the group Compensation.
    """
    text = " ".join(names)
    if _INSTRUMENT_CONTROL.search(text):
        return True
    if not in_compensation_group:
        return False
    put_there_by_the_user = not _FILED_BY_FLOWJO.search(text)
    words = {word.lower() for word in _WORD.findall(text)}
    return put_there_by_the_user or not words.isdisjoint(_CONTROL_WORDS)
