"""What the window remembers between starts."""

from contextlib import suppress

from pydantic import BaseModel

from app.home import home
from creepage.errors import CreepageError
from creepage.settings_file import load_toml, save_toml

RECENT = 8


class Preferences(BaseModel):
    operator: str = ""
    theme: str = "system"
    bench: str = ""
    recipe: str = ""
    recent: list[str] = []
    #: Kind → file.
    models: dict[str, str] = {}
    #: A campaign's folder → that of its automatic backup.
    backups: dict[str, str] = {}

    @classmethod
    def load(cls) -> "Preferences":
        try:
            return load_toml(home() / "preferences.toml", cls)
        except CreepageError:
            return cls()

    def save(self) -> None:
        with suppress(OSError):  # Not worth stopping a test for.
            save_toml(home() / "preferences.toml", self, replace=True)

    def remember(self, campaign: str) -> None:
        self.recent = [campaign, *(other for other in self.recent if other != campaign)][:RECENT]
        self.save()
