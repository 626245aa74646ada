"""A known signal for the simulated digitizers."""

import numpy as np


def tone(key, seconds):
    """Fast enough that a microsecond of skew is many codes."""
    return (9 - key) * np.sin(2 * np.pi * 997.3 * seconds + key)


class Tones:
    def __init__(self):
        self.scans, self.gain = 0, 1

    def __call__(self, samples, interval_s, skews_s):
        seconds = (self.scans + np.arange(samples)) * interval_s
        self.scans += samples
        return {key: self.gain * tone(key, seconds + skew_s) for key, skew_s in skews_s.items()}


def assert_true_to_one_code(block):
    waveform = block.waveform
    seconds = (block.index + np.arange(waveform.samples)) * waveform.interval_s
    keys = [*range(1, len(waveform.channels)), 0]
    for key, channel, skew_s in zip(keys, waveform.channels, block.skews_s, strict=True):
        assert channel.codes.dtype.kind == "i" and not channel.clipped
        assert np.abs(channel.values - tone(key, seconds + skew_s)).max() < 1.01 * channel.gain
