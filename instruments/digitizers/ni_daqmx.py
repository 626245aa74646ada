"""Any analogue input device of NI-DAQmx, in this computer or behind NI's gRPC server."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np
from numpy.polynomial import Polynomial

from instruments.digitizers.driver import (
    CONNECT_S,
    NO_ANSWER,
    SILENT_S,
    DigitizerDriver,
    StreamFormat,
)
from instruments.digitizers.scale import InputScale
from instruments.digitizers.settings import LOCAL, DigitizerSettings
from instruments.ni_package import importing_ni
from instruments.roles import InstrumentError, Interrupt, SampleBlock, Unsupported, never

with importing_ni():
    from nidaqmx import Task, errors
    from nidaqmx.constants import (
        AcquisitionType,
        Coupling,
        DataJustification,
        TerminalConfiguration,
    )
    from nidaqmx.stream_readers import AnalogUnscaledReader
    from nidaqmx.system import Device

_BUFFER_S, _WAIT_S, _CLOSE_S = 10, 1.2, 0.1
_TERMINALS = {
    None: TerminalConfiguration.DEFAULT,
    "differential": TerminalConfiguration.DIFF,
    "rse": TerminalConfiguration.RSE,
    "nrse": TerminalConfiguration.NRSE,
}
#: The M and X series, and some C series modules. Many others have 1 MΩ or less.
_HAS_AMPLIFIER_INPUT = re.compile(r"\b(6[23]\d\d|9205|9215|9220|9222|9223)\b(?!.*BNC)")
_OVERFLOW = "lost samples: its buffer overflowed. If that happens often, lower rate_hz."
_TOO_FAST = "cannot take so many samples a second. Lower rate_hz."
_FAULTS: dict[int, tuple[type[InstrumentError], str]] = {
    -200279: (InstrumentError, _OVERFLOW),
    -200361: (InstrumentError, _OVERFLOW),
    -200010: (InstrumentError, _OVERFLOW),
    -200284: (InstrumentError, "has stopped sending. Check its power and cable."),
    -201003: (InstrumentError, "cannot be reached. Check its power and cable."),
    -50103: (InstrumentError, "is in use. Close the other program that uses it."),
    # An unplugged device is unknown too, so trying again may help.
    -200220: (InstrumentError, "is not known by that name. Check its cable, and NI MAX."),
    -200170: (Unsupported, "lacks one of the inputs. Check their names, and the terminals."),
    -200081: (Unsupported, _TOO_FAST),
    -200332: (Unsupported, _TOO_FAST),
    -200077: (Unsupported, "cannot take a setting. Check rate_hz, range_v and terminals."),
}


def _device_of(name: str) -> str:
    return name.split("/")[0].casefold()


class NiDaqmx(DigitizerDriver):
    """An overflow ends the stream, since the driver does not say how many samples were lost."""

    def __init__(self, settings: DigitizerSettings, inputs: Sequence[str]) -> None:
        super().__init__(settings, inputs)
        self._task: Any = None
        self._server = None
        if settings.address != LOCAL:
            from instruments.digitizers.ni_server import ServerLink  # Only this needs gRPC.

            self._server = ServerLink(*settings.host_and_port, CONNECT_S)
        self._devices = list({_device_of(n): n.split("/")[0] for n in inputs}.values())
        try:
            with self._explained():
                self._identify()
        except BaseException:
            self.close()
            raise

    def start(self) -> None:
        settings = self.settings
        self._allow(settings.timeout_s)
        with self._explained():
            self._open_task()
            channels = [self._add_input(name) for name in self.inputs]
            with suppress(errors.DaqError):  # A device without the choice is coupled directly.
                for channel in channels:
                    channel.ai_coupling = Coupling.DC
            timing = self._task.timing
            timing.cfg_samp_clk_timing(settings.rate_hz, sample_mode=AcquisitionType.CONTINUOUS)
            interval_s, range_v = 1 / timing.samp_clk_rate, channels[0].ai_max
            scales = self._scales(channels, range_v)
            self._format = StreamFormat(self.identity, interval_s, range_v, scales, self._skews_s())
            # Some devices need a whole number of their packets.
            self._task.in_stream.input_buf_size = 4096 * round(_BUFFER_S / interval_s / 4096)
            self._is_wide = channels[0].ai_raw_samp_size > 16
            self._reader = AnalogUnscaledReader(self._task.in_stream)
            self._reader.verify_array_shape = False
            self._index = 0
            self._task.start()
        self._allow(SILENT_S)

    def read(self, interrupt: Interrupt = never) -> SampleBlock:
        if self._task is None:
            raise self.fault("is not streaming. Connect again.")
        interrupt()
        scans = self._format.block_scans
        codes = np.empty((len(self.inputs), scans), np.int32 if self._is_wide else np.int16)
        read = self._reader.read_int32 if self._is_wide else self._reader.read_int16
        try:
            with self._explained():
                if read(codes, scans, _WAIT_S) != scans:
                    raise self.fault("sent too few samples. Check its power and cable.")
        except BaseException:
            self._allow(_CLOSE_S)
            self._close_task()  # The place of any later sample would be unknown.
            raise
        self._index += scans
        return self._format.block(self._index - scans, codes)

    def close(self) -> None:
        self._close_task()
        if self._server:
            self._server.close()

    def _identify(self) -> None:
        options = self._server.session() if self._server else None
        devices = [Device(name, grpc_options=options) for name in self._devices]
        model, *others = dict.fromkeys(device.product_type for device in devices)
        if others:
            raise self.fault(
                f"has inputs on both a {model} and a {others[0]}, and the delay between them is"
                " not known. Use modules of one kind.",
                Unsupported,
            )
        serials = " ".join(f"{device.serial_num:08X}" for device in devices)
        marks = ["SIMULATED"] * any(device.is_simulated for device in devices)
        self.identity = f"NI,{model},{serials},{' '.join(self._devices + marks)}"
        if not (self.settings.input_ohm or _HAS_AMPLIFIER_INPUT.search(model)):
            raise self.fault(
                f"is a {model}, whose input may load the shunt. Give input_ohm in the bench file,"
                " from its data sheet.",
                Unsupported,
            )
        self._is_simultaneous = devices[0].ai_simultaneous_sampling_supported

    def _open_task(self) -> None:
        self._close_task()
        if not self._server:
            self._task = Task()
            return
        # A task outlives a broken link and keeps the device. Its name finds it again.
        name = f"Creepage {self.inputs[0].replace('/', ' ')}"
        Task(name, grpc_options=self._server.session(name)).close()
        self._task = Task(name, grpc_options=self._server.session(name))

    def _close_task(self) -> None:
        task, self._task = self._task, None
        if task:
            with suppress(errors.Error):
                task.close()

    def _add_input(self, name: str) -> Any:
        return self._task.ai_channels.add_ai_voltage_chan(
            name,
            terminal_config=_TERMINALS[self.settings.terminals],
            min_val=-self.settings.range_v,
            max_val=self.settings.range_v,
        )

    def _scales(self, channels: Sequence[Any], range_v: float) -> tuple[InputScale, ...]:
        """All are of one kind, so only their calibrations differ."""
        first = channels[0]
        is_padded = first.ai_raw_samp_justification == DataJustification.LEFT
        bits = first.ai_raw_samp_size if is_padded else round(first.ai_resolution)
        return tuple(
            InputScale(name, Polynomial(each.ai_dev_scaling_coeff), bits, range_v, self.probe(name))
            for name, each in zip(self.inputs, channels, strict=True)
        )

    def _skews_s(self) -> tuple[float, ...]:
        """Each module has its own multiplexer, which takes its inputs in the task's order."""
        devices = [_device_of(name) for name in self.inputs]
        steps_s = {_device_of(name): 0.0 for name in self._devices}
        for name in self._devices:
            if not self._is_simultaneous and devices.count(_device_of(name)) > 1:
                steps_s[_device_of(name)] = self._step_s(name)
        return tuple(
            steps_s[device] * devices[:place].count(device) for place, device in enumerate(devices)
        )

    def _step_s(self, device: str) -> float:
        timing = self._task.timing[device] if len(self._devices) > 1 else self._task.timing
        try:
            return 1 / timing.ai_conv_rate
        except errors.DaqError:
            raise self.fault(
                "does not tell the delay between its inputs, so phases would be wrong. Use"
                " another device, or only one input.",
                Unsupported,
            ) from None

    def _allow(self, seconds: float) -> None:
        if self._server:
            self._server.deadline_s = seconds

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (errors.DaqNotFoundError, errors.DaqNotSupportedError) as error:
            raise Unsupported(
                "NI's driver, NI-DAQmx, is not installed on this computer. Install it from NI, or"
                " give the address of a computer that runs NI's gRPC device server."
            ) from error
        except errors.RpcError as error:
            raise self.fault(f"{NO_ANSWER} NI's gRPC device server must be running.") from error
        except errors.Error as error:
            kind, text = _FAULTS.get(getattr(error, "error_code", 0), (InstrumentError, "failed."))
            raise self.fault(f"{text} NI says: {' '.join(str(error).split())}", kind) from error
