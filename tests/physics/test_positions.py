"""Several positions, the unbroken stream, and the specimens of long tests."""

import numpy as np
import pytest

from creepage.errors import CreepageError
from instruments.simulated.fast_clock import FastClock
from instruments.simulated.rig import DIVIDER, RIGS, Rig, salt_for
from protocols.demo import shortened, simulated_bench_for
from protocols.recipes.recipe import load_recipe

RATE = 2000


def rig_with(kind, names, kilovolts, mounted=None, **options):
    rig = Rig(FastClock(flows=False), positions=len(names), **RIGS[kind], **options)
    for position, name in enumerate(names, 1):
        area_cm2 = 11.1 if kind == "trough" else 1600
        rig.mount(name, mounted or kind, area_cm2, "coat", salt_for(0.2, kind), position)
    rig.wet()
    rig.set_voltage(kilovolts)
    return rig


def second(rig):
    volts = rig.stream(RATE, 1 / RATE, {})
    rig.clock.advance(1)
    return volts


def rms_ma(rig, volts):
    return np.array([volts[n].std() / rig.shunt_ohm * 1e3 for n in range(1, rig.positions + 1)])


def test_the_stream_goes_on_in_phase_and_each_input_is_as_late_as_its_skew():
    prompt, late = (rig_with("trough", "AB", 0.23) for _ in range(2))
    whole = prompt.stream(701, 1e-4, {})
    parts = [late.stream(samples, 1e-4, {DIVIDER: 1e-4}) for samples in (133, 67, 500)]
    joined = {key: np.concatenate([part[key] for part in parts]) for key in whole}
    assert joined[DIVIDER] == pytest.approx(whole[DIVIDER][1:], abs=0.015)
    assert joined[2] == pytest.approx(whole[2][:-1], abs=0.005)
    assert whole[2].std() > 0.02


def test_a_position_is_emptied_alone_and_must_exist():
    rig = rig_with("trough", "ABC", 0.23)
    rig.take_out(2)
    inputs = rig.inputs(RATE, 1 / RATE)
    assert [inputs[number].std() > 0.01 for number in (1, 2, 3, 4)] == [True, True, False, True]
    with pytest.raises(CreepageError, match="no position 4"):
        rig.mount("D", "trough", 11.1, None, 0, 4)


def test_one_slab_of_the_demonstration_tracks_and_the_others_go_on():
    rig = rig_with("plate", [f"SIM-P{n}" for n in range(1, 6)], 4.5, ageing=360)
    course = np.array([rms_ma(rig, second(rig)) for _ in range(65)])
    weak, others = course[:, 1], np.delete(course, 1, axis=1)
    assert 5 < others.min() < others.max() < 45
    assert 35 < (weak > 60).argmax() < 42
    assert 3 <= (weak > 60).sum() <= 4
    assert weak[45:].max() < 0.1
    assert not rig.tripped


def test_salt_fog_brings_surges_with_age_and_a_flashover_trips_every_position():
    rig = rig_with("salt-fog", "AB", 14.45, "insulator", salt_fog=True, ageing=3600)

    def peaks_ma(seconds):
        return np.array([np.abs(second(rig)[1]).max() * 100 for _ in range(seconds)])

    assert peaks_ma(5).max() < 1
    rig.clock.advance(1000)
    assert 0.01 < (peaks_ma(300) > 3).mean() < 0.3
    assert not rig.tripped
    rig.set_voltage(40)
    rig.clock.advance(1000)
    assert rig.tripped
    assert max(volts.std() for volts in second(rig).values()) < 0.003
    rig.set_voltage(0)
    assert not rig.tripped


def test_a_trough_conducts_from_the_moment_that_it_is_poured():
    rig = Rig(FastClock(flows=False), positions=2, **RIGS["trough"])
    rig.mount("A", "trough", 11.1, "coat", 20, 1)
    rig.clock.advance(0.01)
    rig.wet()
    rig.set_voltage(0.23)
    cycles = second(rig)[1].reshape(50, -1).std(axis=1)
    assert cycles[:10] == pytest.approx(cycles[10], rel=0.03)


def test_the_salt_fog_demonstration_surges_within_its_minute():
    recipe = shortened(load_recipe("salt-fog-ageing"))
    with simulated_bench_for(recipe, clock=FastClock(flows=False)) as bench:
        rig = bench.rig
        for position in range(1, 6):
            rig.mount(f"SIM-F{position}", "insulator", 1600, None, 0, position)
        rig.set_voltage(14.45)
        highest_ma = np.max([rms_ma(rig, second(rig)) for _ in range(60)], axis=0)
    assert (highest_ma > 1.5).sum() >= 2
