"""The parts of the installer's build that need no network."""

import importlib
import re
import subprocess
import sys

import pytest

from tests.conftest import ROOT


@pytest.fixture
def script(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "packaging")
    return importlib.import_module


def test_the_folder_does_not_hide_the_package_of_that_name():
    subprocess.check_call([sys.executable, "-c", "import packaging.version"], cwd=ROOT)


def test_every_link_of_the_installed_manual_leads_somewhere(script, tmp_path):
    script("installer_manual").write_manual(ROOT, tmp_path)
    pages = {path: path.read_text(encoding="utf-8") for path in tmp_path.rglob("*.html")}
    assert "<table>" in pages[tmp_path / "docs" / "guide" / "install.html"]
    for page, text in pages.items():
        for name, heading in re.findall(r'(?:href|src)="([^":#]*)#?([^":]*)"', text):
            target = (page.parent / name).resolve() if name else page
            assert target.is_file(), (page.name, name)
            assert not heading or f'id="{heading}"' in pages[target], (page.name, name, heading)


def test_the_uninstaller_names_each_file_and_removes_only_empty_folders(script, tmp_path):
    (tmp_path / "python" / "Lib").mkdir(parents=True)
    (tmp_path / "python" / "Lib" / "a$b.py").touch()
    assert script("make_installer").removal_script(tmp_path).splitlines() == [
        r'Delete "$INSTDIR\python\Lib\a$$b.py"',
        r'RMDir /r "$INSTDIR\python\Lib\__pycache__"',
        r'RMDir "$INSTDIR\python\Lib"',
        r'RMDir "$INSTDIR\python"',
    ]


@pytest.mark.parametrize("before", ["", r"%USERPROFILE%\bin;", r"C:\a;;C:\Creepage\bin2"])
def test_the_users_path_gets_the_folder_once_and_is_given_back_as_it_was(script, before):
    changed = script("user_path").changed
    added = changed(changed(before, "c:\\creepage\\BIN\\", True), r"C:\Creepage\bin", True)
    assert added.lower().split(";").count(r"c:\creepage\bin") == 1
    assert changed(added, r"C:\Creepage\bin", False) == before
