"""What the drivers of digitizers share."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from creepage.waveform import Waveform
from instruments.digitizers.scale import Codes, InputScale
from instruments.digitizers.settings import DigitizerSettings
from instruments.roles import Digitizer, InstrumentError, SampleBlock

BLOCK_S = 0.1
#: A link that gives nothing for this long is dead.
SILENT_S = 1.3
#: A longer attempt to connect would miss the moment when a broken link comes back.
CONNECT_S = 2.0
NO_ANSWER = "does not answer. Check its address, power and cable."


@dataclass(frozen=True)
class StreamFormat:
    """The settings of a stream, as they were read back."""

    identity: str
    interval_s: float
    range_v: float
    scales: tuple[InputScale, ...]
    skews_s: tuple[float, ...]

    @property
    def block_scans(self) -> int:
        return round(BLOCK_S / self.interval_s)

    def block(self, index: int, channels: Iterable[Codes], lost: str = "") -> SampleBlock:
        details = {
            "identity": self.identity,
            "rate_hz": f"{1 / self.interval_s:.10g}",
            "range_v": f"{self.range_v:g}",
            "skews_us": ",".join(f"{skew_s * 1e6:g}" for skew_s in self.skews_s),
        }
        scaled = (scale.channel(codes) for scale, codes in zip(self.scales, channels, strict=True))
        waveform = Waveform(tuple(scaled), self.interval_s, details=details)
        return SampleBlock(index, waveform, self.skews_s, lost)


class DigitizerDriver(Digitizer):
    def __init__(self, settings: DigitizerSettings, inputs: Sequence[str]) -> None:
        """`inputs` are the positions' in order, then the voltage's if there is one."""
        self.settings, self.inputs = settings, tuple(inputs)

    def probe(self, name: str) -> float:
        is_voltage = name == self.settings.voltage_input
        return self.settings.voltage_probe if is_voltage else self.settings.current_probe

    def fault(self, text: str, kind: type[InstrumentError] = InstrumentError) -> InstrumentError:
        return kind(f"The digitizer at {self.settings.location} {text}")
