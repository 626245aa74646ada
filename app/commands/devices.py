"""`creepage devices`: what is plugged into this computer."""

from dataclasses import asdict

from app.cli import JsonOption, print_json
from instruments.devices import plugged_in


def devices(as_json: JsonOption = False) -> None:
    """Copy an address into the bench file. The network is not searched."""
    found = plugged_in()
    if as_json:
        return print_json(asdict(found))
    width = max((len(device.address) for device in found.devices), default=0)
    for device in found.devices:
        print(f"{device.address:{width}}  {device.name}")
    for problem in found.problems:
        print(problem)
