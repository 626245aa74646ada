"""The scaling of Rigol DHO .wfm files.

RigolWFM finds the codes. But it scales them as if the channels in use started from CH1, and it
reads only half of a DHO800's offset, which wraps round beyond 2.1 V.
"""

import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from RigolWFM import dho
from RigolWFM.rigol_dho800_1000_wfm import RigolDho8001000Wfm as Layout

from creepage.readers.traces import TimedChannel, on_one_time_base
from creepage.waveform import Channel, Waveform

_MIDDLE_CODE = 32768
_CENTRE_BYTES = slice(38, 46)


def read_dho(path: Path) -> Waveform:
    header = dho.from_file(str(path)).header
    lanes = [codes for codes in header.raw_data if codes is not None]
    scales = dict(_scales_in_use(Layout.from_bytes(path.read_bytes())))
    numbers = sorted(scales)
    if len(lanes) == 4:  # Three channels are stored as four.
        lanes = [lanes[number - 1] for number in numbers]
    traces = []
    for number, codes in zip(numbers, lanes, strict=True):
        gain, centre = scales[number]
        clipped = bool(np.count_nonzero((codes < 256) | (codes >= 65280)) > 2)
        channel = Channel(f"CH{number}", None, codes, gain, centre - gain * _MIDDLE_CODE, clipped)
        traces.append(TimedChannel(channel, header.x_increment, header.x_origin))
    return on_one_time_base(traces, [], {"model": header.model})


def _scales_in_use(file: Any) -> Iterator[tuple[int, tuple[float, float]]]:
    """Channel number, volts a code, and volts at the middle code."""
    kinds = {
        Layout.BlockTypeEnum.dho800_channel_params: (Layout.Dho800ChannelParams, -1e-9),
        Layout.BlockTypeEnum.channel_params: (Layout.Dho1000ChannelParams, -1e-8),
    }
    blocks = [block for block in file.blocks if 1 <= block.block_id <= 4]
    kind = next(kind for kind in kinds if any(block.block_type == kind for block in blocks))
    parser, centre_step_v = kinds[kind]
    for block in (block for block in blocks if block.block_type == kind):
        content = block.content_raw[: block.comp_size]
        if block.comp_size != block.decomp_size:
            content = zlib.decompress(content)
        if content[0]:
            centre = int.from_bytes(content[_CENTRE_BYTES], "little", signed=True) * centre_step_v
            yield block.block_id, (parser.from_bytes(content).scale, centre)
