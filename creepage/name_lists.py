"""A list of names in a message, cut short if it is long."""

from collections.abc import Sequence

NAMED = 10


def some(names: Sequence[str], most: int = NAMED, separator: str = ", ") -> str:
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return separator.join(names[:most]) + more
