import pytest

from creepage.errors import CreepageError
from instruments.bench import load_bench, save_bench

T7 = '[digitizer]\ndriver = "LabJack-T7"\naddress = "192.0.2.7"\nvoltage_input = "ain13"\n'
NI = '[digitizer]\ndriver = "ni-daqmx"\naddress = "Local"\n'
SCOPE = '[scope]\naddress = "192.0.2.7"\nvoltage_channel = 1\n'


def positions(*inputs):
    return "".join(f"[[positions]]\ninput = {each!r}\n" for each in inputs)


@pytest.fixture
def load(tmp_path):
    def loaded(text):
        (tmp_path / "typed.toml").write_text(text, encoding="utf-8")
        bench = load_bench(tmp_path / "typed.toml")
        save_bench(tmp_path / "saved.toml", bench, replace=True)
        assert load_bench(tmp_path / "saved.toml").model_dump() == bench.model_dump()
        return bench

    return loaded


def test_each_position_has_its_own_circuit_or_else_the_benchs(load):
    bench = load(
        f'shunt_ohm = 100\n{T7}rate_hz = "20 kS/s"\n{positions(0)}shunt_ohm = "1 kohm"\n'
        f"{positions('AIN4')}series_ohm = 0\n{positions('ain 2')}"
    )
    assert bench.input_names == ("AIN0", "AIN4", "AIN2", "AIN13")
    assert (bench.digitizer.rate_hz, bench.digitizer.host_and_port) == (20e3, ("192.0.2.7", 502))
    each = [bench.at(number) for number in (1, 2, 3)]
    assert [one.shunt_ohm for one in (bench, *each)] == [1000, 1000, 100, 100]
    assert [one.series_ohm for one in each] == [180e3, 0, 180e3]
    assert each[1].input_names == ("AIN4", "AIN13")
    assert all(one.voltage_at_supply and one.position_count == 1 for one in each)
    with pytest.raises(CreepageError, match="no position 4"):
        bench.at(4)


@pytest.mark.parametrize(("count", "rate_hz"), [(1, 50_000), (5, 10_000), (13, 7142)])
def test_the_default_rate_fits_the_positions(load, count, rate_hz):
    assert load(T7 + positions(*range(count))).digitizer.rate_hz == rate_hz


def test_a_scope_serves_its_spare_channels(load):
    bench = load(SCOPE + positions(2, "CH3", 4))
    assert [bench.at(number).scope.current_channel for number in (1, 2, 3)] == [2, 3, 4]
    assert bench.scope.current_channel == 2


@pytest.mark.parametrize(
    ("extra", "load_ohm"), [("", 1e9), ("current_probe = 10", 1e7), ('input_ohm = "1 Mohm"', 1e6)]
)
def test_the_load_on_the_shunt_is_the_digitizers(load, extra, load_ohm):
    bench = load(f'{NI}current_input = "Dev1/ai0"\n{extra}')
    assert bench.current_gain == pytest.approx(1 / 10e3 + 1 / load_ohm, rel=1e-9)
    assert not bench.voltage_at_supply and bench.inputs.location == "Dev1"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (T7, "current_input is missing"),
        (T7 + "current_input = 0\n" + SCOPE.replace("= 1", "= 2"), "not both"),
        (T7 + positions(0, 14), "AIN0 to AIN13"),
        (T7 + positions(0, "AIN13"), "AIN13 is used twice"),
        (T7 + "rate_hz = 10000\n" + positions(*range(10)), "rate_hz to 9090 or less"),
        (T7 + "range_v = 1\n" + positions(0), "±10 V"),
        (T7.replace("192.0.2.7", "COM3") + positions(0), "not a network address"),
        (T7 + positions(0) + "shunt_rated_ma = 60\n" + positions(1), "one for each"),
        (NI + positions("Dev1/ai0:3"), "not one NI input"),
        (NI + positions("Dev1/ai0", "dev1/AI0"), "used twice"),
        (NI + positions(*(f"Dev1/ai{n}" for n in range(16))), "at most 15"),
        (SCOPE + positions(2, "AIN0"), "no channel 'AIN0'"),
    ],
)
def test_mistakes_are_named(load, text, words):
    with pytest.raises(CreepageError, match=words):
        load(text)
