"""What all formats share: limits, common messages, and putting channels on one time base."""

import math
from dataclasses import dataclass

from creepage.errors import CreepageError
from creepage.waveform import Channel, Waveform

MAX_MB = 1000
MAX_SAMPLES = 100_000_000

SPECTRUM = "this is a spectrum, not a waveform. Save the channel itself instead of its FFT."
SEQUENCE = (
    "this is a sequence of separate triggers, not one recording. Save one segment, or record with"
    " segmented memory off."
)
TOO_SHORT = "there are fewer than two samples. Save the whole recording."
NO_CHANNEL = "there is no analogue channel. Save the recording with a channel switched on."
NO_INTERVAL = (
    "there is no time column and no sample interval. Save the waveform with its times, or give"
    " the interval, such as --interval '20 us'."
)
PEAK_DETECT = (
    "This is a peak-detect record of minima and maxima, so its RMS and spectrum are not the"
    " signal's. Record in sample or high-resolution mode."
)


@dataclass(frozen=True)
class TimedChannel:
    """A channel with a time base of its own."""

    channel: Channel
    interval_s: float
    start_s: float = 0.0


def on_one_time_base(
    traces: list[TimedChannel], warnings: list[str], details: dict[str, str] | None = None
) -> Waveform:
    """The longest trace, and all that are sampled like it."""
    if not traces:
        raise CreepageError(NO_CHANNEL)
    lead = max(traces, key=lambda trace: len(trace.channel.codes))
    kept, left_out = [], []
    for trace in traces:
        as_long = len(trace.channel.codes) == len(lead.channel.codes)
        if trace is lead or (as_long and math.isclose(trace.interval_s, lead.interval_s)):
            kept.append(trace.channel)
        else:
            left_out.append(trace.channel.name)
    if left_out:
        warnings = [*warnings, f"Left out for another length or rate: {', '.join(left_out)}."]
    known = {name: text for name, text in (details or {}).items() if text}
    return Waveform(tuple(kept), lead.interval_s, lead.start_s, known, tuple(warnings))


def check_count(samples: float, limit: float = MAX_SAMPLES) -> None:
    """Refuse too large a count in a header before memory is allocated for it."""
    if samples > min(limit, MAX_SAMPLES):
        why = "the file is cut short" if samples > limit else f"the limit is {MAX_SAMPLES:,}"
        raise CreepageError(
            f"the header gives {samples:,.0f} samples, but {why}. Copy it again, or save less."
        )
