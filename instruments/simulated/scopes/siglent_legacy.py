"""A Siglent SDS1204X-E."""

from typing import ClassVar

import numpy as np

from instruments.simulated.scopes import lecroy, simulator
from instruments.simulated.scopes.siglent import status_word
from instruments.simulated.scopes.simulator import block
from instruments.simulated.scpi import Choice, Number, Request, ScpiError, SimulatedSetting, command


class SiglentLegacySimulator(lecroy.LeCroyCommandsSimulator):
    identity = f"Siglent Technologies,SDS1204X-E,{simulator.SERIAL},8.1.6.1.37R2"
    divisions = 14
    status_lags = True
    units: ClassVar[dict[str, str]] = {
        "VDIV": "V",
        "OFST": "V",
        "TDIV": "S",
        "TRDL": "S",
        "SARA": "Sa/s",
        "SANU": "pts",
    }
    frozen_when_stopped = ("decade", "mode")
    settings: ClassVar[dict[str, SimulatedSetting]] = {
        **lecroy.SETTINGS,
        "C#:INVS": simulator.INVERT,
        "C#:UNIT": Choice("unit", "V A"),
        "C#:SKEW": Number("skew", 0.0),
        "ACQW": Choice("mode", "SAMPLING PEAK_DETECT AVERAGE HIGH_RES"),
        "AVGA": Number("averages", 16, 4, 1024),
    }
    unlisted = (*lecroy.LeCroyCommandsSimulator.unlisted, Number("decade", 0))
    hostile = ("C1:INVS ON;:ACQW AVERAGE;:C2:TRA OFF;:MSIZ 14M", *lecroy.HOSTILE)

    def depth(self) -> int:
        return (7_000 if self.shares_memory() else 14_000) * 10 ** self.get("decade")

    def rolls(self) -> bool:
        return self.get("sweep") == "AUTO" and self.get("timebase") >= 0.05

    def labelled(self, header: str, reply: bytes) -> bytes:
        return reply if header.startswith("*") else super().labelled(header, reply)

    @command("MSIZ")
    def set_depth(self, request: Request) -> None:
        if (size := request.argument.upper()) not in self._sizes():
            raise ScpiError
        self.change("decade", self._sizes().index(size), 1)

    @command("MSIZ?")
    def show_depth(self, request: Request) -> str:
        return self._sizes()[self.get("decade")]

    @command("SAST?")
    def status(self, request: Request) -> str:
        return status_word(self)

    @command("SARA?")
    def sample_rate(self, request: Request) -> str:
        return f"{self.depth() / self.span_s():.5E}"

    @command("SANU?")
    def sample_count(self, request: Request) -> str:
        return self.show(float(self.record().points))

    @command("C#:BWL?")
    def bandwidth(self, request: Request) -> str:
        return self.get("bandwidth", request.number)

    @command("C#:WF?")
    def waveform(self, request: Request) -> bytes:
        Choice("part", "DAT2").read(request.argument)
        screen = self.screen(request.number, self.record(refresh=True).points)[self.window()]
        codes = np.rint(screen * 25).clip(-128, 127).astype(np.int8)
        return b"DAT2," + block(codes.tobytes(), 9) + b"\n"

    def _sizes(self) -> list[str]:
        return (
            ["7K", "70K", "700K", "7M"] if self.shares_memory() else ["14K", "140K", "1.4M", "14M"]
        )
