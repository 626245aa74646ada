"""The labelled set at the root of one HDF5 file, and each other table in a group."""

import io
from collections.abc import Callable
from typing import Any

import h5py

from creepage.exporting.tables import MAIN, Contents, Place


class ShieldedFile(io.FileIO):
    """Hides write errors from HDF5, which can crash on one. `check` raises them later."""

    failure: OSError | None = None

    def write(self, data: Any) -> int:
        rest = whole = memoryview(data).cast("B")
        while rest and not self.failure:
            rest = rest[self._shielded(super().write, rest) :]
        return len(whole)

    def truncate(self, size: int | None = None) -> int:
        return self._shielded(super().truncate, size)

    def check(self) -> None:
        if self.failure:
            raise self.failure

    def _shielded(self, action: Callable[[Any], int], argument: Any) -> int:
        try:
            return action(argument)
        except OSError as error:
            self.failure = error
            return 0


def write(contents: Contents, place: Place) -> None:
    with ShieldedFile(place(""), "x+") as target:
        with h5py.File(target, "w") as file:
            file.attrs.update(contents.about)
            for table in contents.tables:
                group = file if table.name == MAIN else file.create_group(table.name)
                group.attrs["description"] = table.meaning
                for column in table.columns:
                    dtype = h5py.string_dtype() if column.dtype is object else column.dtype
                    shape = (len(table.items), *column.shape)
                    dataset = group.create_dataset(column.name, shape, dtype)
                    dataset.attrs.update(units=column.unit, description=column.meaning)
                for start, block in table.blocks():
                    for name, values in block.items():
                        group[name][start : start + len(values)] = values
                        target.check()
        target.check()
