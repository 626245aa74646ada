"""What a recording holds, for a person or a program."""

from dataclasses import replace
from typing import Any

import numpy as np

from creepage.waveform import Channel, Waveform


def summary(waveform: Waveform) -> dict[str, Any]:
    return {
        "sample_interval_s": waveform.interval_s,
        "start_s": waveform.start_s,
        "channels": [_channel(channel) for channel in waveform.channels],
        "details": dict(waveform.details),
        "warnings": list(waveform.warnings),
    }


def summary_lines(waveform: Waveform) -> list[str]:
    lines = [
        f"{waveform.samples} samples, {waveform.interval_s:.6g} s apart"
        f" ({waveform.rate:.6g} a second, {waveform.duration_s:.6g} s in all)"
    ]
    for channel in map(_channel, waveform.channels):
        unit = channel["unit"] or "(no unit in the file)"
        lines.append(f"{channel['name']}: {channel['min']:.6g} to {channel['max']:.6g} {unit}")
    lines += [f"{name.capitalize()}: {text}" for name, text in waveform.details.items()]
    return lines + [f"Warning: {warning}" for warning in waveform.warnings]


def _channel(channel: Channel) -> dict[str, Any]:
    codes = channel.codes
    extremes = replace(channel, codes=np.array([codes.min(), codes.max()])).values
    return {
        "name": channel.name,
        "unit": channel.unit,
        "samples": len(codes),
        "min": float(extremes.min()),
        "max": float(extremes.max()),
        "clipped": channel.clipped,
    }
