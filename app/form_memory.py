"""What forms remember between starts: the units chosen, and the values that repeat."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Self

from pydantic import BaseModel

from app.home import home
from creepage.errors import CreepageError
from creepage.settings_file import load_toml, save_toml

FILE = "forms.toml"


class FormMemory(BaseModel):
    units: dict[str, str] = {}
    values: dict[str, str] = {}

    @classmethod
    def load(cls) -> Self:
        try:
            return load_toml(home() / FILE, cls)
        except CreepageError:
            return cls()

    def unit(self, label: str) -> str:
        return self.units.get(_key(label), "")

    def value(self, name: str) -> str:
        return self.values.get(_key(name), "")


def keep_unit(label: str, unit: str) -> None:
    _keep("units", {label: unit})


def keep_values(values: Mapping[str, str]) -> None:
    if values:
        _keep("values", values)


def _keep(table: str, texts: Mapping[str, str]) -> None:
    memory = FormMemory.load()
    kept, new = getattr(memory, table), {_key(name): text for name, text in texts.items()}
    if not new.items() <= kept.items():
        kept.update(new)
        with suppress(OSError, CreepageError):  # Not worth stopping a test for.
            save_toml(home() / FILE, memory, replace=True)


def _key(name: str) -> str:
    """As a settings file gives it back."""
    return name.strip().lower()
