"""What the window remembers between starts."""

from contextlib import suppress
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from app.home import home
from creepage.errors import CreepageError
from creepage.settings_file import load_toml, save_toml

RECENT = 8


class KeptBackup(BaseModel):
    campaign: str
    folder: str


class Preferences(BaseModel):
    operator: str = ""
    theme: str = "system"
    bench: str = ""
    recipe: str = ""
    #: That of the window's simulated bench.
    demo_mains_hz: Literal[50, 60] = 50
    #: The lab's recipe files that are kept outside the recipes folder.
    recipes: list[str] = []
    recent: list[str] = []
    #: Kind → file.
    models: dict[str, str] = {}
    #: Not a table by campaign, since the keys of a settings file lose their capitals.
    backups: list[KeptBackup] = []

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

    def backup_of(self, campaign: Path) -> Path | None:
        """The folder of its automatic backup."""
        name = str(campaign.resolve())
        return next((Path(kept.folder) for kept in self.backups if kept.campaign == name), None)

    def keep_backup(self, campaign: Path, folder: Path | None) -> None:
        name = str(campaign.resolve())
        self.backups = [kept for kept in self.backups if kept.campaign != name]
        if folder:
            self.backups.append(KeptBackup(campaign=name, folder=str(folder.absolute())))
        self.save()
