"""`predict`, for a model of either kind."""

import re
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from app.cli import JsonOption, print_json
from creepage import open_campaign
from creepage.errors import CreepageError
from creepage.prediction.model_file import load_model
from creepage.prediction.severity.model import SeverityModel
from creepage.units import optional_quantity, parse_quantity


def predict(
    target: Annotated[
        str, Argument(help="A capture or a scope file; for flashover, a run or a table.")
    ],
    model: Annotated[Path, Option(help="A file that `creepage train` wrote.")],
    campaign: Annotated[Path | None, Option(help="The campaign that holds the target.")] = None,
    reference: Annotated[
        Path | None, Option(help="Scope file of the same specimen, clean, at the same voltage.")
    ] = None,
    specimen: Annotated[
        str | None, Option(help="Of the file. A trained one gives a closer estimate.")
    ] = None,
    voltage: Annotated[str, Option(help='The test voltage of a file, such as "10 kV".')] = "",
    shunt: Annotated[str, Option(help='For files in volts, such as "10 kohm".')] = "",
    scope_input: Annotated[str, Option(help="What loads the shunt, if not the usual input.")] = "",
    probe_ratio: Annotated[float | None, Option(help="Of the probe on the shunt.")] = None,
    probe_setting: Annotated[
        float | None, Option(help="The probe that the scope was set to, if that was another.")
    ] = None,
    interval: Annotated[str, Option(help='For files with no times, such as "20 us".')] = "",
    channel: Annotated[str, Option(help="The current, in files with several channels.")] = "",
    unit: Annotated[str, Option(help="Of that channel, if the files name none.")] = "",
    voltage_channel: Annotated[str, Option(help="The divider's channel, if any.")] = "",
    divider_ratio: float | None = None,
    temperature: Annotated[str, Option(help='Such as "28 C".')] = "",
    humidity: Annotated[str, Option(help='Such as "70 %".')] = "",
    allow_simulated_model: Annotated[
        bool, Option("--allow-simulated-model", help="Try a simulated model on a real record.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    if Path(target).is_dir() and not campaign:
        raise CreepageError(f"{target} is a folder. Name one file in it.")
    if load_model(model).kind == "flashover":
        _predict_outcomes(model, target, campaign, allow_simulated_model, as_json)
        return

    loaded = SeverityModel.load(model)
    temperature_c = optional_quantity(temperature, "degC", "--temperature")
    humidity_pct = optional_quantity(humidity, "percent", "--humidity")
    if campaign and not Path(target).is_file():
        gains = (shunt, scope_input, probe_ratio, probe_setting, divider_ratio)
        if any((reference, specimen, voltage, interval, channel, unit, voltage_channel, *gains)):
            raise CreepageError(
                f"There is no file {target}, and a capture has its own specimen, reference,"
                " voltage and wiring. Check the name, or leave those options out."
            )
        with open_campaign(campaign) as opened:
            estimate = loaded.predict_capture(
                opened,
                target,
                temperature_c=temperature_c,
                humidity_pct=humidity_pct,
                allow_simulated_model=allow_simulated_model,
            )
    elif voltage:
        # The file readers load pyarrow, which a capture does not need.
        from creepage.importing.scope_file import Wiring
        from creepage.prediction.severity.from_files import predict_file

        wiring = Wiring(
            shunt_ohm=optional_quantity(shunt, "ohm", "--shunt"),
            input_ohm=optional_quantity(scope_input, "ohm", "--scope-input"),
            probe_ratio=probe_ratio,
            probe_setting=probe_setting,
            interval_s=optional_quantity(interval, "s", "--interval"),
            channel=channel,
            unit=unit,
            voltage_channel=voltage_channel,
            divider_ratio=divider_ratio,
        )
        try:
            estimate = predict_file(
                loaded,
                Path(target),
                reference,
                wiring,
                parse_quantity(voltage, "kV", "--voltage"),
                temperature_c,
                humidity_pct,
                specimen=specimen,
                allow_simulated_model=allow_simulated_model,
            )
        except CreepageError as error:
            raise CreepageError(_with_options(str(error))) from None
    else:
        raise CreepageError(
            "For a capture, give its --campaign. For a scope file, give --voltage and --shunt, and"
            " --reference if there is a file of the same specimen when clean."
        )
    if as_json:
        print_json(asdict(estimate) | {"text": estimate.text})
    else:
        print(estimate.text, *estimate.notes, sep="\n")


def _with_options(message: str) -> str:
    """A reader's message names a column of an import, such as `unit`. Here that is an option."""
    return re.sub(r"`(\w+)`", lambda column: f"--{column[1].replace('_', '-')}", message)


def _predict_outcomes(
    path: Path, target: str, campaign: Path | None, allow_simulated_model: bool, as_json: bool
) -> None:
    """For each row of a table, or for the wetting test of a run."""
    # It loads scipy.linalg, which a severity model does not need.
    from creepage.prediction.flashover.model import FlashoverModel

    model = FlashoverModel.load(path)
    if Path(target).is_file():
        cases = model.cases_in_table(Path(target))
    elif campaign:
        with open_campaign(campaign) as opened:
            cases = model.cases_in_run(opened, target)
    else:
        raise CreepageError(f"There is no file {target}. For a run, give its --campaign.")
    found = [model.predict(case, allow_simulated_model=allow_simulated_model) for case in cases]
    if as_json:
        simulated = model.simulated or any(case.simulated for case in cases)
        print_json({"predictions": [asdict(each) for each in found], "simulated": simulated})
    else:
        print("\n".join(f"{each.name}: {each.text}" for each in found))
