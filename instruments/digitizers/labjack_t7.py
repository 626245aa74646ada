"""The LabJack T7 on Ethernet: Modbus TCP for its settings, and a second port for its stream."""

import math
import socket
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import numpy as np

from creepage.waveform import Samples
from instruments.digitizers.driver import NO_ANSWER, SILENT_S, DigitizerDriver, StreamFormat
from instruments.digitizers.modbus import Garbled, Modbus, Refused
from instruments.digitizers.scale import InputScale
from instruments.digitizers.settings import DigitizerSettings
from instruments.digitizers.t7_stream import (
    BUFFER_BYTES,
    MOST_PACKET_SAMPLES,
    StreamBroken,
    StreamDecoder,
)
from instruments.roles import InstrumentError, Interrupt, SampleBlock, Unsupported, never

_PRODUCT, _SERIAL, _NAME, _LAST_ERROR = 60000, 60028, 60500, 55000
_RANGE, _NEGATIVE_INPUT, _SINGLE_ENDED = 40000, 41000, 199
_RATE, _CHANNELS, _PACKET_SAMPLES, _SETTLING, _RESOLUTION, _BUFFER = range(4002, 4014, 2)
_CLOCK, _TARGET, _DATA_TYPE, _SCANS, _TRIGGER = 4014, 4016, 4018, 4020, 4024
_SCAN_LIST, _ENABLE = 4100, 4990
_FLASH_POINTER, _FLASH, _CALIBRATION = 61810, 61812, 0x3C4000
_TOO_FAST = 2608
_RANGE_V, _NOMINAL_V_PER_CODE, _NOMINAL_CENTRE = 10.0, 3.1580578e-4, 33523
_MIDDLE_CODE = 0x8000
_TICK_S = 1e-7
#: The multiplexer's step from one input to the next. It is shorter in a fast stream.
_STEP_S, _FAST_STEP_S, _FAST_SAMPLES_S = 15e-6, 8e-6, 60e3
_PACKET_S, _POLL_S = 0.02, 0.1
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
        self._host, port = settings.host_and_port
        self._stream: socket.socket | None = None
        self._failure: InstrumentError | None = None
        with self._explained():
            self._modbus = Modbus(socket.create_connection((self._host, port), SILENT_S))
        try:
            with self._explained():
                self.identity = self._identify()
        except BaseException:
            self.close()
            raise
        self._modbus.connection.settimeout(settings.timeout_s)

    def start(self) -> None:
        with self._explained():
            self._stop()  # Also a stream that a crashed program left running.
            calibration = self._calibration()
            samples_s = self.settings.rate_hz * len(self.inputs)
            packet_samples = min(MOST_PACKET_SAMPLES, round(samples_s * _PACKET_S))
            self._configure(packet_samples)
            self._stream = socket.socket()
            self._stream.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, _RECEIVE_BYTES)
            self._stream.settimeout(SILENT_S)
            self._stream.connect((self._host, self.settings.stream_port))
            self._stream.settimeout(_POLL_S)
            self._modbus.write(_ENABLE, "I", 1)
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
            with suppress(OSError, Garbled):
                self._modbus.connection.settimeout(_POLL_S)
                self._stop()
        self._modbus.connection.close()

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
            (product,), (serial,) = (
                self._modbus.read(_PRODUCT, "f"),
                self._modbus.read(_SERIAL, "I"),
            )
        except Refused:
            raise Garbled from None
        if product != 7:
            raise self.fault(
                f"is a LabJack T{product:g}, whose stream is different. Only the T7 is supported.",
                Unsupported,
            )
        name = b""
        with suppress(Refused):
            (name,) = self._modbus.read(_NAME, "50s")
        return f"LabJack,T7,{serial}," + name.partition(b"\0")[0].decode("ascii", "replace")

    def _calibration(self) -> Calibration:
        self._modbus.write(_FLASH_POINTER, "I", _CALIBRATION)
        calibration = Calibration(*self._modbus.read(_FLASH, "3f"))
        if not calibration.is_plausible:
            raise self.fault("has lost its calibration. Have it calibrated.", Unsupported)
        return calibration

    def _configure(self, packet_samples: int) -> None:
        numbers = [int(name.removeprefix("AIN")) for name in self.inputs]
        settings: list[tuple[int, str, float]] = [
            (_CHANNELS, "I", len(numbers)),
            (_PACKET_SAMPLES, "I", packet_samples),
            (_RESOLUTION, "I", 1),
            (_BUFFER, "I", BUFFER_BYTES),
            (_TARGET, "I", 1),
            *((address, "I", 0) for address in (_CLOCK, _DATA_TYPE, _SCANS, _TRIGGER)),
        ]
        for place, number in enumerate(numbers):
            settings += [
                (_RANGE + 2 * number, "f", _RANGE_V),
                (_NEGATIVE_INPUT + number, "H", _SINGLE_ENDED),
                (_SCAN_LIST + 2 * place, "I", 2 * number),
            ]
        self._modbus.write(_RATE, "f", self.settings.rate_hz)
        self._modbus.write(_SETTLING, "f", 0)
        for address, layout, value in settings:
            self._modbus.write(address, layout, value)
        for address, layout, value in settings:
            if self._modbus.read(address, layout) != (value,):
                raise self.fault(
                    f"did not keep the setting of register {address}. Close any other program"
                    " that uses it."
                )

    def _read_format(self, calibration: Calibration) -> StreamFormat:
        (rate_hz,) = self._modbus.read(_RATE, "f")
        if not math.isclose(rate_hz, self.settings.rate_hz, rel_tol=0.05):
            raise Garbled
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

    def _stop(self) -> None:
        stream, self._stream = self._stream, None
        try:
            with suppress(Refused):  # It was not streaming.
                self._modbus.write(_ENABLE, "I", 0)
        finally:
            if stream:
                stream.close()

    def _refusal(self) -> InstrumentError:
        code = "unknown"
        with suppress(OSError, Refused, Garbled):
            (code,) = self._modbus.read(_LAST_ERROR, "H")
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
        except Garbled:
            raise self.fault("does not answer as a T7 does. Check the address.") from None
        except ConnectionRefusedError as error:
            raise self.fault("refused the connection. Check the address and ports.") from error
        except ConnectionError as error:
            raise self.fault("closed the connection. Check its power and cable.") from error
        except OSError as error:
            raise self.fault(NO_ANSWER) from error
