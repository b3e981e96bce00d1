"""The one error and the one warning that users meet, and the words that messages share."""

from collections.abc import Sequence

LONGEST_QUOTE = 80


class InputError(ValueError):
    """The input cannot be scored. The message names the file, the record and the cause."""


class LooksPredicted(InputError):
    """What was to be read as labels has scores."""


class MissingExtra(InputError, ImportError):
    """An optional library is not installed."""


class InputWarning(UserWarning):
    """The input is odd, but was scored."""


def quoted(value: object) -> str:
    """A user's value, short and with its control characters escaped."""
    text = repr(value)
    return text if len(text) <= LONGEST_QUOTE else f"{text[:LONGEST_QUOTE]}..."


def listed(values: Sequence[object], most: int = 5) -> str:
    shown = ", ".join(map(quoted, values[:most]))
    return shown if len(values) <= most else f"{shown} and {len(values) - most:,} more"


def counted(count: int, noun: str) -> str:
    """
    >>> counted(1, "box"), counted(1200, "box"), counted(2, "label")
    ('1 box', '1,200 boxes', '2 labels')
    """
    ending = "" if count == 1 else "es" if noun.endswith(("x", "s")) else "s"
    return f"{count:,} {noun}{ending}"
