"""The optional installs, as the package's own metadata lists them."""

from functools import cache

from scattergate.errors import MissingExtraError, listed

_PACKAGE = "scattergate"


@cache
def missing_packages(extra: str) -> tuple[str, ...]:
    """What an extra needs and this environment lacks."""
    # These take a tenth of the time of a small `apply`, which asks for no extra.
    from importlib import metadata

    from packaging.requirements import Requirement

    missing: list[str] = []
    for line in metadata.requires(_PACKAGE) or []:
        needed = Requirement(line)
        if needed.marker is None or not needed.marker.evaluate({"extra": extra}):
            continue
        if needed.name == _PACKAGE:
            for included in needed.extras:
                missing += missing_packages(included)
        elif not any(metadata.distributions(name=needed.name)):
            missing.append(needed.name)
    return tuple(sorted(set(missing)))


def installed(extra: str) -> bool:
    return not missing_packages(extra)


def require(extra: str, purpose: str) -> None:
    """Raises unless the extra is installed. `purpose` starts the message."""
    missing = missing_packages(extra)
    if missing:
        raise MissingExtraError(
            f"{purpose} needs the [{extra}] extra, of which this environment lacks {listed(missing)}. "
            f'Run: pip install "{_PACKAGE}[{extra}]"'
        )
