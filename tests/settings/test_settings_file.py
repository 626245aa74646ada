from typing import Annotated

import pytest
from pydantic import BaseModel

from creepage.errors import CreepageError
from creepage.settings_file import load_toml, save_toml
from creepage.units import in_unit


class Scope(BaseModel):
    address: str
    channel: int | None = None


class Bench(BaseModel):
    shunt_ohm: Annotated[float, in_unit("ohm")] = 1
    scope: Scope | None = None


def test_a_file_from_notepad_reads_like_a_clean_one(tmp_path):
    path = tmp_path / "bench.toml"
    path.write_bytes('\ufeffShunt_Ohm = "10 kΩ"\r\n\r\n[SCOPE]\r\nADDRESS = "Ab"\r\n'.encode())
    assert load_toml(path, Bench) == Bench(shunt_ohm=1e4, scope=Scope(address="Ab"))


@pytest.mark.parametrize(
    ("content", "says"),
    [
        (b"\nshunt_ohm = 10,5", "line 2.*shunt_ohm = 10,5.*decimal point"),
        (b"shunt_ohm = 10 kohm", "line 1.*quotes"),
        (b"My bench\nshunt_ohm = 1", "line 1.*#"),
        (b"shunt_om = 1", "shunt_om is not a known key. Did you mean shunt_ohm"),
        (b"[scope]\naddress = 'a'\nshunt_ohm = 1", "scope.shunt_ohm.*another table"),
        (b"[scope]", "scope.address is missing"),
        (b"scope = 3", "scope is 3. It should be a table"),
        (b"shunt_ohm = '10 kV'", "shunt_ohm: 'kV'"),
        (b"shunt_ohm = nan", "shunt_ohm is nan"),
        (b"shunt_ohm = 1\nSHUNT_OHM = 2", "twice"),
        (b"# \xb5", "UTF-8"),
        (b"a = " + b"[" * 5000, "not valid TOML"),
        (b"[a" + b".a" * 900 + b"]", "nested"),
        (b" " * 2_000_000, "too large"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_a_fault_names_the_file_the_key_and_the_fix(tmp_path, content, says):
    (path := tmp_path / "bench.toml").write_bytes(content)
    with pytest.raises(CreepageError, match=rf"bench\.toml.*{says}"):
        load_toml(path, Bench)


def test_saving_round_trips_and_never_replaces_silently(tmp_path):
    path, bench = tmp_path / "bench.toml", Bench(scope=Scope(address='Ω "x"'))
    save_toml(path, bench)
    with pytest.raises(CreepageError, match="already exists"):
        save_toml(path, Bench())
    assert load_toml(path, Bench) == bench
