"""The LabJack T7 on Ethernet: Modbus TCP for its settings, and a second port for its stream."""

import math
import socket
import struct
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from creepage.waveform import Samples
from instruments.clock import WallClock
from instruments.digitizers.driver import (
    CONNECT_S,
    NO_ANSWER,
    SILENT_S,
    DigitizerDriver,
    StreamFormat,
)
from instruments.digitizers.scale import InputScale
from instruments.digitizers.settings import T7_INPUTS, DigitizerSettings
from instruments.digitizers.t7_stream import (
    BUFFER_BYTES,
    MOST_PACKET_SAMPLES,
    StreamBroken,
    StreamDecoder,
)
from instruments.link import Link
from instruments.modbus import Modbus, Refused
from instruments.roles import InstrumentError, Interrupt, SampleBlock, Unsupported, never

_PRODUCT, _SERIAL, _NAME, _LAST_ERROR = 60000, 60028, 60500, 55000
_RANGES, _NEGATIVE_INPUTS, _SINGLE_ENDED = 40000, 41000, 199
_RATE, _STREAM, _TRIGGER, _SCAN_LIST, _ENABLE = 4002, 4004, 4024, 4100, 4990
_FLASH_POINTER, _FLASH, _CALIBRATION = 61810, 61812, 0x3C4000
_TOO_FAST = 2608
_RANGE_V, _NOMINAL_V_PER_CODE, _NOMINAL_CENTRE = 10.0, 3.1580578e-4, 33523
_MIDDLE_CODE = 0x8000
_TICK_S = 1e-7
#: The multiplexer's step from one input to the next. It is shorter in a fast stream.
_STEP_S, _FAST_STEP_S, _FAST_SAMPLES_S = 15e-6, 8e-6, 60e3
_PACKET_S, _POLL_S = 0.02, 0.05
#: The T7 itself holds as little as 0.16 s, so this computer must hold the rest.
_RECEIVE_BYTES = 1 << 21


@dataclass(frozen=True)
class Calibration:
    """Of the ±10 V range, as the T7 stores it."""

    positive_slope: float
    negative_slope: float
    centre: float

    @property
    def is_plausible(self) -> bool:
        ratios = (
            self.positive_slope / _NOMINAL_V_PER_CODE,
            -self.negative_slope / _NOMINAL_V_PER_CODE,
            self.centre / _NOMINAL_CENTRE,
        )
        return all(0.9 < ratio < 1.1 for ratio in ratios)

    def volts(self, signed_codes: Samples) -> Samples:
        above = signed_codes + (_MIDDLE_CODE - self.centre)
        return above * np.where(above < 0, -self.negative_slope, self.positive_slope)


class LabJackT7(DigitizerDriver):
    def __init__(self, settings: DigitizerSettings, inputs: Sequence[str]) -> None:
        super().__init__(settings, inputs)
        self._stream: socket.socket | None = None
        self._failure: InstrumentError | None = None
        with self._explained():
            self._link = Link(settings.address, timeout_s=CONNECT_S)
        self._modbus = Modbus(self._link, WallClock(), rtu=False)
        try:
            with self._explained():
                self.identity = self._identify()
        except BaseException:
            self.close()
            raise

    def start(self) -> None:
        with self._explained():
            if self._stream:
                self._stream.close()
            with suppress(Refused):  # A crash or a broken link leaves a stream running.
                self._write(_ENABLE, "I", 0)
            calibration = self._calibration()
            samples_s = self.settings.rate_hz * len(self.inputs)
            packet_samples = min(MOST_PACKET_SAMPLES, round(samples_s * _PACKET_S))
            self._configure(packet_samples)
            self._stream = socket.socket()
            self._stream.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, _RECEIVE_BYTES)
            self._stream.settimeout(CONNECT_S)
            self._stream.connect((self.settings.host_and_port[0], self.settings.stream_port))
            self._stream.settimeout(_POLL_S)
            self._write(_ENABLE, "I", 1)
            self._format = self._read_format(calibration)
        self._decoder = StreamDecoder(len(self.inputs), packet_samples)
        self._failure = None

    def read(self, interrupt: Interrupt = never) -> SampleBlock:
        if self._stream is None:
            raise self.fault("is not streaming. Connect again.")
        scans, heard_at = self._format.block_scans, time.monotonic()
        while not (self._failure or self._decoder.has(scans)):
            interrupt()
            try:
                with self._explained():
                    heard_at = self._receive(self._stream, heard_at)
            except InstrumentError as failure:
                self._failure = failure  # What came before it is good, and goes out first.
        if (run := self._decoder.take(scans)) is None:
            assert self._failure
            raise self._failure
        signed = (run.codes.T ^ _MIDDLE_CODE).view(np.int16)
        return self._format.block(run.index, signed, run.lost)

    def close(self) -> None:
        if self._stream:
            self._stream.close()
            if not self._failure:  # A dead link is not waited for. The next start stops it.
                with suppress(InstrumentError):
                    self._write(_ENABLE, "I", 0)
        self._stream = None
        self._link.close()

    def _receive(self, stream: socket.socket, heard_at: float) -> float:
        """Returns when something was last heard."""
        try:
            data = stream.recv(1 << 16)
        except TimeoutError:
            if time.monotonic() - heard_at > SILENT_S:
                raise self.fault("has stopped sending. Check its power and cable.") from None
            return heard_at
        if not data:
            raise ConnectionResetError
        self._decoder.feed(data)
        return time.monotonic()

    def _identify(self) -> str:
        try:
            (product,), (serial,) = (self._read(_PRODUCT, "f"), self._read(_SERIAL, "I"))
        except Refused:
            raise self.fault("is not a LabJack. Check the address.", Unsupported) from None
        if product != 7:
            raise self.fault(
                f"is a LabJack T{product:g}, whose stream is different. Only the T7 is supported.",
                Unsupported,
            )
        name = b""
        with suppress(Refused):
            (name,) = self._read(_NAME, "50s")
        return f"LabJack,T7,{serial}," + name.partition(b"\0")[0].decode("ascii", "replace")

    def _calibration(self) -> Calibration:
        self._write(_FLASH_POINTER, "I", _CALIBRATION)
        calibration = Calibration(*self._read(_FLASH, "3f"))
        if not calibration.is_plausible:
            raise self.fault("has lost its calibration. Have it calibrated.", Unsupported)
        return calibration

    def _configure(self, packet_samples: int) -> None:
        """Neighbouring registers go together, since a restart must be quick."""
        scan_list = [2 * int(name.removeprefix("AIN")) for name in self.inputs]
        settling_us, resolution, ethernet = 0, 1, 1
        # After the buffer: the internal clock, the target, the data type, and no end.
        stream = (settling_us, resolution, BUFFER_BYTES, 0, ethernet, 0, 0)
        settings: list[tuple[int, str, tuple[float, ...]]] = [
            (_RANGES, f"{T7_INPUTS}f", (_RANGE_V,) * T7_INPUTS),
            (_NEGATIVE_INPUTS, f"{T7_INPUTS}H", (_SINGLE_ENDED,) * T7_INPUTS),
            (_STREAM, "2If6I", (len(scan_list), packet_samples, *stream)),
            (_TRIGGER, "I", (0,)),
            (_SCAN_LIST, f"{len(scan_list)}I", tuple(scan_list)),
        ]
        self._write(_RATE, "f", self.settings.rate_hz)
        for address, layout, values in settings:
            self._write(address, layout, *values)
            if self._read(address, layout) != values:
                raise self.fault(
                    f"did not keep the setting of register {address}. Close any other program"
                    " that uses it."
                )

    def _read_format(self, calibration: Calibration) -> StreamFormat:
        (rate_hz,) = self._read(_RATE, "f")
        if not math.isclose(rate_hz, self.settings.rate_hz, rel_tol=0.05):
            raise self.fault(f"chose {rate_hz:g} Hz, far from what was asked. Change rate_hz.")
        # The register holds only seven digits, but the period is a whole number of ticks.
        interval_s = round(1 / rate_hz / _TICK_S) * _TICK_S
        if not math.isclose(interval_s * rate_hz, 1, rel_tol=1e-6):
            interval_s = 1 / rate_hz
        step_s = _FAST_STEP_S if rate_hz * len(self.inputs) > _FAST_SAMPLES_S else _STEP_S
        scales = (
            InputScale(name, calibration.volts, 16, _RANGE_V, self.probe(name))
            for name in self.inputs
        )
        skews_s = (place * step_s for place in range(len(self.inputs)))
        return StreamFormat(self.identity, interval_s, _RANGE_V, tuple(scales), tuple(skews_s))

    def _read(self, address: int, layout: str) -> tuple[Any, ...]:
        """`layout` is one of `struct`."""
        count = struct.calcsize(f">{layout}") // 2
        words = self._modbus.read_holding_registers(address, count=count).registers
        return struct.unpack(f">{layout}", struct.pack(f">{count}H", *words))

    def _write(self, address: int, layout: str, *values: float) -> None:
        words = np.frombuffer(struct.pack(f">{layout}", *values), ">u2")
        self._modbus.write_registers(address, words.tolist())

    def _refusal(self) -> InstrumentError:
        code = "unknown"
        with suppress(InstrumentError):
            (code,) = self._read(_LAST_ERROR, "H")
        if code == _TOO_FAST:
            return self.fault("cannot scan its inputs so fast. Lower rate_hz.", Unsupported)
        return self.fault(
            f"refused a setting (LabJack error {code}). Close any other program that uses it."
        )

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except StreamBroken as error:
            raise self.fault(str(error)) from None
        except Refused:
            raise self._refusal() from None
        except InstrumentError as error:
            raise type(error)(str(error).replace("The instrument", "The digitizer")) from error
        except ConnectionRefusedError as error:
            raise self.fault("refused the connection. Check stream_port.") from error
        except ConnectionError as error:
            raise self.fault("closed the connection. Check its power and cable.") from error
        except OSError as error:
            raise self.fault(NO_ANSWER) from error
