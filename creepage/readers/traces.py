"""What all formats share: limits, common messages, and putting channels on one time base."""

import math
from dataclasses import dataclass, replace

import numpy as np

from creepage.errors import CreepageError
from creepage.waveform import Channel, Waveform

MAX_MB = 1000
MAX_SAMPLES = 100_000_000
#: This shifts the phase of mains by 0.2°.
_HARMLESS_SKEW_S = 1e-5

SPECTRUM = "this is a spectrum, not a waveform. Save the channel itself instead of its FFT."
SEQUENCE = (
    "this is a sequence of separate triggers, not one recording. Save one segment, or record with"
    " segmented memory off."
)
#: SCPI instruments write 9.9e37 for a sample beyond their range.
OVER_RANGE = 1e37
TOO_SHORT = "there are fewer than two samples. Save the whole recording."
NO_CHANNEL = "there is no analogue channel. Save the recording with a channel switched on."
NO_INTERVAL = (
    "there is no time column and no sample interval. Save the waveform with its times, or give"
    " the interval, such as --interval '20 us'."
)
CUT_SHORT = "The file was cut short while it was written; its end is missing."
NOT_UTF8 = (
    "Some names or units are not UTF-8 text and cannot be read, so the values may be in a unit"
    " such as kV or mA. Save the file as UTF-8."
)
PEAK_DETECT = (
    "This is a peak-detect record of minima and maxima, so its RMS and spectrum are not the"
    " signal's. Record in sample or high-resolution mode."
)


@dataclass(frozen=True, eq=False)
class TimedChannel:
    """A channel with a time base of its own."""

    channel: Channel
    interval_s: float
    start_s: float = 0.0


def on_one_time_base(
    traces: list[TimedChannel], warnings: list[str], details: dict[str, str] | None = None
) -> Waveform:
    """The longest whole trace, and all that are sampled like it, over the time that they share."""
    if not traces:
        raise CreepageError(NO_CHANNEL)
    # If none is whole, a later check names the first missing sample.
    whole = [trace for trace in traces if not np.isnan(trace.channel.codes).any()] or traces
    lead = max(whole, key=lambda trace: len(trace.channel.codes))
    count, interval_s = len(lead.channel.codes), lead.interval_s
    alike = [
        trace
        for trace in whole
        if trace is lead
        or (len(trace.channel.codes) == count and math.isclose(trace.interval_s, interval_s))
    ]
    warnings = list(warnings)
    for why, left_out in (
        ("missing samples", [trace for trace in traces if trace not in whole]),
        ("another length or rate", [trace for trace in whole if trace not in alike]),
    ):
        if left_out:
            warnings.append(f"Left out for {why}: {', '.join(t.channel.name for t in left_out)}.")
    kept, alignment = _aligned(alike)
    known = {name: text for name, text in (details or {}).items() if text}
    channels = tuple(trace.channel for trace in kept)
    return Waveform(channels, interval_s, kept[0].start_s, known, (*warnings, *alignment))


def _aligned(traces: list[TimedChannel]) -> tuple[list[TimedChannel], list[str]]:
    """Traces that start at different times, cut so that their phases can be compared."""
    starts, interval_s = np.array([trace.start_s for trace in traces]), traces[0].interval_s
    spread_s = np.ptp(starts)
    if not spread_s > min(_HARMLESS_SKEW_S, abs(interval_s) / 2):
        return traces, []
    warning = f"The channels start up to {spread_s:.3g} s apart."
    skips = np.rint((starts.max() - starts) / interval_s).astype(int)
    count = len(traces[0].channel.codes) - skips.max()
    if count < 2:
        return traces, [f"{warning} They are separate recordings, so do not compare their phases."]
    starts += skips * interval_s
    cut = [
        TimedChannel(replace(t.channel, codes=t.channel.codes[skip:][:count]), interval_s, start)
        for t, skip, start in zip(traces, skips, starts.tolist(), strict=True)
    ]
    warning += " Only the time they share is read."
    if (rest_s := np.ptp(starts)) > _HARMLESS_SKEW_S:
        warning += f" Their samples are still {rest_s:.3g} s apart, which shifts the phase."
    return cut, [warning]


def check_count(samples: float, limit: float = math.inf) -> None:
    """Refuse too large a count in a header before memory is allocated for it."""
    if samples > min(limit, MAX_SAMPLES):
        why = "the file is cut short" if samples > limit else f"the limit is {MAX_SAMPLES:,}"
        raise CreepageError(
            f"the header gives {samples:,.0f} samples, but {why}. Copy it again, or save less."
        )
