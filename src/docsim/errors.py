"""The errors and the warning that docsim raises. A message names the place, the cause and the way out.

It names an option as Python has it, in backticks: `skip_bad=True`. The command line turns that into its flag.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

Warn = Callable[[str], None]


class DocsimError(Exception):
    """Base of every error that docsim raises on purpose."""


class UsageError(DocsimError, ValueError):
    """A setting or an argument is not valid."""


class InputError(DocsimError, ValueError):
    """An input cannot be read, or contradicts itself."""


class NoSuchFileError(InputError):
    """A local input is not there."""


class SameFileError(InputError, UsageError):
    """One file is named as an input and as an output."""


class UnknownIdError(UsageError):
    """An index has no record with an id that was asked for."""


class DamagedIndexError(InputError):
    """A file of an index is missing, cut off or altered."""


class NewerFormatError(InputError):
    """An index was written by a later release."""


class OutputError(DocsimError, OSError):
    """A result could not be written. What was at its path before is unchanged."""


class DocsimWarning(UserWarning):
    """The run went on, but its result may not be what was meant."""


def nearest(name: str, known: Iterable[str]) -> str:
    """The known name that `name` is most likely a slip for, ignoring letter case."""
    from difflib import SequenceMatcher

    return max(known, key=lambda other: SequenceMatcher(None, name.lower(), other.lower()).ratio())


def counted(count: int, noun: str) -> str:
    """`1 record`, `1,200 records`."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


@contextmanager
def needs_extra(extra: str, purpose: str) -> Iterator[None]:
    """Turn a failed import in the block into an error that says what to install."""
    try:
        yield
    except ImportError as error:
        raise UsageError(
            f"{purpose} needs the package {error.name}, which is not installed. "
            f'In a clone of docsim, run: pip install ".[{extra}]". Or install its wheel or git URL with [{extra}].'
        ) from None


@contextmanager
def reporting(kinds: Any, report: Callable[[Any], Exception | None]) -> Iterator[None]:
    """Give other programs' errors of these kinds to `report`, and raise what it returns, if anything."""
    try:
        yield
    except DocsimError:
        raise
    except kinds as error:
        if ours := report(error):
            raise ours from error
