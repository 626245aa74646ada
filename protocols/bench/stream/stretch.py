"""Blocks that follow each other, cut into records of each position."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from creepage.waveform import CURRENT, VOLTAGE, Channel, Waveform
from instruments.digitizers.skew import MARGIN, shifted, with_margins
from instruments.scopes.ranging import FIXED_RANGE, only_channels
from protocols.bench.stream.timing import TimedBlock


@dataclass(frozen=True)
class Stretch:
    """Its samples are counted from the start of its first block."""

    blocks: Sequence[TimedBlock]

    @property
    def samples(self) -> int:
        return sum(block.waveform.samples for block in self.blocks)

    @property
    def interval_s(self) -> float:
        return self.blocks[0].waveform.interval_s

    def at(self, sample: int) -> float:
        """Its calendar time, counted back from the newest block, which is dated best."""
        newest = self.blocks[-1]
        return newest.at - (self.samples - newest.waveform.samples - sample) * self.interval_s

    def raws(
        self, start: int, stop: int, positions: Sequence[int], has_voltage: bool
    ) -> Mapping[int, Waveform]:
        """Each position's current as it was sampled, and the voltage at the same instants."""
        first, skews_s = self.blocks[0].waveform, self.blocks[0].skews_s
        first = replace(first, start_s=0.0, details={**first.details, FIXED_RANGE: "yes"})
        if has_voltage:
            voltage = self._channel(-1, VOLTAGE, start, stop)
            before, after = min(start, MARGIN), min(self.samples - stop, MARGIN)
            wider = self._channel(-1, VOLTAGE, start - before, stop + after)
            padded = with_margins(wider.codes, before, after)
        raws = {}
        for position in positions:
            index = position - 1
            channels = [self._channel(index, CURRENT, start, stop)]
            if has_voltage:
                shift = (skews_s[index] - skews_s[-1]) / self.interval_s
                codes = shifted(padded, shift, voltage.codes.dtype) if shift else voltage.codes
                channels.append(replace(voltage, codes=codes))
            own = only_channels(first, [index, -1][: len(channels)])
            raws[position] = replace(own, channels=tuple(channels))
        return raws

    def _channel(self, index: int, name: str, start: int, stop: int) -> Channel:
        parts = list(self._parts(index, start, stop))
        codes = np.concatenate([whole.codes[part] for whole, part in parts])
        clipped = any(whole.clipped and _holds_the_peak(whole, part) for whole, part in parts)
        return replace(parts[0][0], name=name, unit="V", codes=codes, clipped=clipped)

    def _parts(self, index: int, start: int, stop: int) -> Iterator[tuple[Channel, slice]]:
        for block in self.blocks:
            channel = block.waveform.channels[index]
            samples = len(channel.codes)
            if start < samples and stop > 0:
                yield channel, slice(max(start, 0), stop)
            start, stop = start - samples, stop - samples


def _holds_the_peak(channel: Channel, part: slice) -> bool:
    """A converter's two ends may be a few per cent apart in size."""
    sizes = np.abs(channel.values)
    return bool(sizes[part].max() >= 0.9 * sizes.max())
