"""The simulated rig, the monitor, the warning and the flashover network."""

import warnings
from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from benchmarks.measure import Row, in_command, in_library
from benchmarks.wetting import PROCEDURE_B, TROUGH, SteppedClock, WettingTest
from creepage.monitoring.analyser import LeakageAnalyser
from creepage.monitoring.inputs import NAMES
from creepage.monitoring.replay import replay_file
from creepage.prediction.flashover import cases, fitting, study
from instruments.simulated.rig import Rig, salt_for

RATE, STREAM_RATE = 62_500, 50_000


def known_rule(count: int, seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """Inputs, and outcomes that depend on two ratios of them."""
    random = np.random.default_rng(seed)
    initial = random.uniform(5, 60, count)
    mean = initial * random.uniform(0.8, 2, count)
    highest = mean * random.uniform(1.1, 3, count)
    spread = (highest - mean) * random.uniform(0.15, 0.5, count)
    stress = highest / mean + spread / initial
    inputs = np.column_stack([np.full(count, 230), initial, mean, highest, spread])
    return inputs, np.digitize(stress, np.quantile(stress, [1 / 3, 2 / 3]))


def write_table(path: Path, count: int) -> Path:
    header = ",".join([*NAMES, "outcome"])
    np.savetxt(path, np.column_stack(known_rule(count)), "%.4f", ",", header=header, comments="")
    return path


def _scikit_learn_study(inputs: np.ndarray, outcomes: np.ndarray) -> None:
    """The same shapes and folds, with as many starts as we train to the end."""
    from sklearn.model_selection import cross_val_predict
    from sklearn.neural_network import MLPRegressor
    from sklearn.preprocessing import scale

    for hidden in ((3,), (3, 8, 11)):
        for start in range(fitting.FINALISTS):
            network = MLPRegressor(
                hidden_layer_sizes=hidden,
                activation="tanh",
                solver="lbfgs",
                max_iter=500,
                random_state=start,
            )
            with warnings.catch_warnings(action="ignore"):
                cross_val_predict(network, scale(inputs), outcomes, cv=study.FOLDS)


def _whole_test() -> None:
    for _ in WettingTest(PROCEDURE_B, 8, 0).run(1, 9, RATE):
        pass


def _stream(channels: int, seconds: int) -> list[tuple[np.ndarray, np.ndarray]]:
    """Currents and a voltage at 50 kS/s, in blocks of 0.1 s."""
    volts = 11e3 * np.sin(2 * np.pi * 49.97 * np.arange(seconds * STREAM_RATE) / STREAM_RATE)
    amperes = volts / 1e6 + np.random.default_rng(0).normal(0, 1e-4, (channels, len(volts)))
    blocks = np.split(amperes, 10 * seconds, axis=1), np.split(volts, 10 * seconds)
    return list(zip(*blocks, strict=True))


def _analyse(blocks: list[tuple[np.ndarray, np.ndarray]]) -> object:
    analyser = LeakageAnalyser(STREAM_RATE, len(blocks[0][0]))
    for amperes, volts in blocks:
        analyser.add(amperes, volts)
    return analyser.totals


def _pqopen(blocks: list[tuple[np.ndarray, np.ndarray]]) -> None:
    """RMS and power for each cycle, and 13 harmonics for each ten cycles."""
    from daqopen.channelbuffer import AcqBuffer
    from pqopen.powersystem import PowerSystem

    voltage, *currents = (AcqBuffer(size=4 * STREAM_RATE) for _ in range(1 + len(blocks[0][0])))
    system = PowerSystem(zcd_channel=voltage, input_samplerate=STREAM_RATE, zcd_threshold=500)
    for current in currents:
        system.add_phase(voltage, current)
    system.enable_harmonic_calculation(13)
    for amperes, volts in blocks:
        for buffer, values in zip([voltage, *currents], [volts, *amperes], strict=True):
            buffer.put_data(values)
        system.process()


def _analyser_rows(scratch: Path) -> Iterator[Row]:
    for channels in (8, 15):
        blocks, size = _stream(channels, 10), f"{channels} currents, 10 s at 50 kS/s"
        peer = ("pqopen-lib", partial(_pqopen, blocks)) if find_spec("pqopen") else None
        yield in_library("Analyse a stream", size, partial(_analyse, blocks), peer)
    time_s = np.arange(10_000) / 10_000
    mains = np.sin(100 * np.pi * time_s)
    for minutes in (2, 20):
        with (path := scratch / "long.csv").open("w") as file:
            file.write("time_s,current_mA,voltage_kV\n")
            rows = "".join(f"#.{n:04},{30 * x:.3f},{11 * x:.3f}\n" for n, x in enumerate(mains))
            file.writelines(rows.replace("#", str(second)) for second in range(60 * minutes))
        size = f"CSV, {minutes} minutes at 10 kS/s"
        yield in_command("Analyse a recording", size, "analyse", path, "--json")


def rows(scratch: Path) -> Iterator[Row]:
    rig, trough = Rig(SteppedClock()), WettingTest(TROUGH, 15, 0)
    rig.mount("A", "arrester", 500, "C", salt_for(0.3))
    rig.set_voltage(11)
    rig.clock.sleep(10)
    for seconds in (1, 10):
        size = f"{seconds} s at 62.5 kS/s"
        yield in_library("Simulate a record", size, partial(rig.inputs, seconds * RATE, 1 / RATE))
        add = partial(trough.monitor.add, 0, trough.record(seconds, RATE))
        yield in_library("Monitor a record", size, add)
    yield in_library("Simulate and monitor 100 minutes", "600 records", _whole_test, repeats=1)
    yield from _analyser_rows(scratch)
    for count in (100_000, 1_000_000):
        np.savetxt(path := scratch / "series.csv", np.linspace(0.05, 0.3, count), "%.3f")
        work, size = "Replay a logged series", f"{count:,} values"
        yield in_library(work, size, partial(replay_file, path, 1, 1), repeats=1)
        yield in_command(work, size, "monitor", "--replay", path, "--interval=1s", "--unit=mA")
    for count in (300, 3_000):
        table = write_table(scratch / "tests.csv", count)
        work, size = "Evaluate both flashover networks", f"{count:,} tests"
        peer = ("scikit-learn", partial(_scikit_learn_study, *known_rule(count)))
        yield in_library(work, size, partial(study.evaluate, cases.from_table(table)), peer, 1)
        yield in_command(work, size, "evaluate", "flashover", "--table", table, "--json")
        options = ("--table", table, "--model", scratch / "model.h5", "--replace")
        yield in_command("Train a flashover network", size, "train", "flashover", *options)
