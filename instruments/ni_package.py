"""NI's Python package is an optional extra."""

from collections.abc import Iterator
from contextlib import contextmanager

from instruments.roles import Unsupported


@contextmanager
def importing_ni() -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        raise Unsupported(
            f"NI-DAQmx needs a package that is not installed ({error.name}). In Creepage's"
            ' folder, with its Python, run: python -m pip install -c constraints.txt -e ".[ni]"'
        ) from error
