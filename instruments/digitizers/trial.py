"""The connection test's short stream from a digitizer."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from creepage.waveform import Waveform
from instruments.bench import Bench
from instruments.digitizers.skew import MARGIN, shifted, with_margins
from instruments.roles import Digitizer, InstrumentError, Interrupt, SampleBlock
from instruments.trial_record import TRIAL_S, TrialRecord

#: Longer than a T7's buffer at its full rate, so that a slow network shows.
STREAM_S = 0.5


def try_digitizer(
    keep: Callable[[TrialRecord], None], digitizer: Digitizer, bench: Bench, interrupt: Interrupt
) -> str:
    """`keep` gets a record of each position in turn."""
    assert bench.digitizer
    blocks = _unbroken_blocks(digitizer, interrupt)
    waveform, skews_s = _joined(blocks), blocks[0].skews_s
    for number in range(1, bench.position_count + 1):
        seen = _of_position(waveform, skews_s, number - 1, bench.has_voltage)
        keep(TrialRecord.of(seen, digitizer.identity, bench.at(number)))
    if clipped := [channel.name for channel in waveform.channels if channel.clipped]:
        raise InstrumentError(
            f"The signal is past the range of ±{waveform.details['range_v']} V on"
            f" {', '.join(clipped)}. Fit an attenuator and give its ratio, or use a smaller shunt."
        )
    rate = f"{waveform.rate:.7g} S/s"
    if (asked := f"{bench.digitizer.rate_hz:.7g} S/s") != rate:
        rate += f" (its nearest to {asked})"
    sentences = [f"It streamed for {waveform.duration_s:.1f} s at {rate}, and lost nothing."]
    if skew_s := max(skews_s):
        sentences.append(
            f"Its inputs are sampled up to {skew_s * 1e6:.3g} µs apart, which is"
            f" {360 * bench.mains_hz * skew_s:.2g}° and is corrected."
        )
    shown = (f"{channel.name} {channel.values.std():.3g} V" for channel in waveform.channels)
    return " ".join([*sentences, f"In rms they show: {', '.join(shown)}."])


def _unbroken_blocks(digitizer: Digitizer, interrupt: Interrupt) -> list[SampleBlock]:
    digitizer.start()
    blocks: list[SampleBlock] = []
    while sum(block.waveform.duration_s for block in blocks) < 0.99 * STREAM_S:
        blocks.append(digitizer.read(interrupt))
        if lost := blocks[-1].lost:
            raise InstrumentError(f"{lost} Check the network, or lower rate_hz.")
    return blocks


def _joined(blocks: list[SampleBlock]) -> Waveform:
    channels = (
        replace(
            parts[0],
            codes=np.concatenate([part.codes for part in parts]),
            clipped=any(part.clipped for part in parts),
        )
        for parts in zip(*(block.waveform.channels for block in blocks), strict=True)
    )
    return replace(blocks[0].waveform, channels=tuple(channels))


def _of_position(
    waveform: Waveform, skews_s: tuple[float, ...], index: int, has_voltage: bool
) -> Waveform:
    """Its current, and the voltage at the same instants."""
    samples = round(TRIAL_S * waveform.rate)
    current, voltage = waveform.channels[index], waveform.channels[-1]
    channels = [replace(current, codes=current.codes[MARGIN : MARGIN + samples])]
    if has_voltage:
        padded = with_margins(voltage.codes[: samples + 2 * MARGIN], MARGIN, MARGIN)
        shift = (skews_s[index] - skews_s[-1]) * waveform.rate
        channels.append(replace(voltage, codes=shifted(padded, shift, voltage.codes.dtype)))
    return replace(waveform, channels=tuple(channels))
