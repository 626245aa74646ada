"""The working of an ESDD, step by step, so that it can be checked with a calculator."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from calibration.readings import describe_compensation
from calibration.salinity import BSource, factor_b, salinity, sigma_20
from calibration.wash_inputs import Surface, WashInputs, salt_density
from creepage.conductivity import ConductivityReading
from creepage.text_table import TextTable

STEP_HEADER = ("Quantity", "Calculation", "Result")


@dataclass(frozen=True)
class Step:
    quantity: str
    #: In symbols, then in numbers. Either may be missing.
    calculation: Sequence[str]
    result: str
    remark: str = ""

    @property
    def line(self) -> str:
        equation = " = ".join([self.quantity, *self.calculation, self.result])
        return ", ".join(filter(None, [equation, self.remark]))

    @property
    def cells(self) -> tuple[str, str, str]:
        how = ", ".join(filter(None, [" = ".join(self.calculation), self.remark]))
        return self.quantity, how, self.result


@dataclass(frozen=True)
class _Part:
    title: str
    steps: list[Step]
    #: The reading as it was typed.
    raw: str = ""


def working_lines(inputs: WashInputs) -> Iterator[str]:
    for part in _parts(inputs):
        yield f"{part.title}: {part.raw}" if part.raw else part.title
        yield from (f"  {step.line}" for step in part.steps)


def working_table(inputs: WashInputs) -> TextTable:
    rows = []
    for part in _parts(inputs):
        own = [("Reading", part.raw, "")] * bool(part.raw) + [step.cells for step in part.steps]
        rows += [("" if place else part.title, *cells) for place, cells in enumerate(own)]
    return TextTable(("Part", *STEP_HEADER), rows)


def _parts(inputs: WashInputs) -> Iterator[_Part]:
    source = inputs.b_source
    for surface in inputs.surfaces:
        for name, reading in (("sample", surface.sample), ("blank", surface.blank)):
            if reading:
                title = f"{surface.name} {name}".strip().capitalize()
                yield _Part(title, list(_reading(reading, source)), reading.raw.strip())
        title = f"{surface.name} deposit".strip().capitalize()
        yield _Part(title + ("" if surface.blank else " (no blank)"), [*_deposit(surface, source)])
    if len(inputs.surfaces) > 1:
        yield _Part("Whole surface", list(_whole(inputs)))


def _reading(reading: ConductivityReading, source: BSource) -> Iterator[Step]:
    theta, b = reading.temperature_c, factor_b(reading.temperature_c, source)
    shown, actual, corrected = reading.shown_s_m, reading.actual_s_m, sigma_20(reading, source)
    setting = reading.compensation
    mode = describe_compensation(setting)
    yield Step("σ shown", (), f"{shown:.6g} S/m at θ = {theta:g} °C", f"compensation {mode}")
    if setting:
        undo = f"[1 + {setting.percent_per_k / 100:g} × ({theta:g} − {setting.reference_c:g})]"
        yield Step("σθ", [f"{shown:.6g} × {undo}"], f"{actual:.6g} S/m", "compensation undone")
    yield Step("b", (), f"{b:.6f} /K", f"from the {source}")
    correction = f"{actual:.6g} × [1 − {b:.6f} × ({theta:g} − 20)]"
    yield Step("σ20", ["σθ·[1 − b·(θ − 20)]", correction], f"{corrected:.6g} S/m")
    salt = f"{salinity(reading, source):.6g} mg/cm³"
    yield Step("Sa", ["(5.7·σ20)^1.03"], salt, "with σ20 in S/m")


def _deposit(surface: Surface, source: BSource) -> Iterator[Step]:
    symbols, numbers = "Sa", f"{salinity(surface.sample, source):.6g}"
    if surface.blank:
        symbols, numbers = "(Sa − Sa blank)", f"({numbers} − {salinity(surface.blank, source):.6g})"
    if surface.dilution > 1:
        symbols, numbers = f"dilution·{symbols}", f"{surface.dilution:g} × {numbers}"
    area = surface.area_cm2
    yield Step(
        "ESDD",
        [f"{symbols}·V/A", f"{numbers} × {surface.volume_ml:g} cm³ / {area:g} cm²"],
        f"{surface.salt_mg(source) / area:.5g} mg/cm²",
    )
    if surface.residue_mg is not None:
        residue = f"1000 × ({surface.filter_after_g} − {surface.filter_before_g}) g / {area:g} cm²"
        yield Step("NSDD", [residue], f"{surface.residue_mg / area:.4g} mg/cm²")


def _whole(inputs: WashInputs) -> Iterator[Step]:
    salt = " + ".join(f"{surface.salt_mg(inputs.b_source):.5g}" for surface in inputs.surfaces)
    area = " + ".join(f"{surface.area_cm2:g}" for surface in inputs.surfaces)
    whole = salt_density(inputs.surfaces, inputs.b_source)
    yield Step("ESDD", [f"({salt}) mg / ({area}) cm²"], f"{whole:.5g} mg/cm²")
    if inputs.nsdd_mg_cm2 is not None:
        yield Step("NSDD", (), f"{inputs.nsdd_mg_cm2:.4g} mg/cm²", "weighted by area")
