"""A simulated NI gRPC device server, with the calls that a continuous voltage task needs."""

import time
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from creepage.waveform import Samples
from instruments.ni_package import importing_ni
from instruments.simulated.digitizers.ni_devices import MULTIPLEXED, RANGE_V, DeviceModel
from instruments.simulated.digitizers.server import DigitizerServer, Scan, Signal, StreamFault

with importing_ni():
    import grpc
    from nidaqmx._stubs import nidaqmx_pb2 as messages

_RIGHT_JUSTIFIED, _BY_SCAN = 10279, 1
Reply = dict[str, Any]


class _DaqError(Exception):
    """Its arguments are NI's error code and a message."""


class _LinkDown(Exception):
    """The call is never answered."""


@dataclass
class _Task:
    name: str
    inputs: list[int] = field(default_factory=list)
    asked_hz: float = 1000.0
    buffer_scans: int = 100_000
    unread: list[NDArray[Any]] = field(default_factory=list)
    read_scans: int = 0
    has_overflowed: bool = False
    #: What has happened to the link of the client that has this task.
    link_fault: StreamFault | None = None

    @property
    def unread_scans(self) -> int:
        return sum(chunk.shape[1] for chunk in self.unread)


class NiSimulator(DigitizerServer):
    """`wiring` counts inputs as `model.inputs` lists them."""

    chunk_s = 0.1

    def __init__(
        self, signal: Signal, wiring: Mapping[int, int], model: DeviceModel = MULTIPLEXED
    ) -> None:
        super().__init__(signal, wiring)
        self.model = model
        self._tasks: dict[str, _Task] = {}
        self._running: _Task | None = None
        self._server = grpc.server(ThreadPoolExecutor(8), [self._handlers()])
        port = self._server.add_insecure_port("127.0.0.1:0")
        self.address = f"TCPIP0::127.0.0.1::{port}::SOCKET"
        self._server.start()

    def close(self) -> None:
        super().close()
        self._server.stop(None).wait(1)

    def _handlers(self) -> Any:
        calls: dict[str, Callable[[Any], Reply]] = {
            "GetSystemInfoAttributeUInt32": lambda request: {"value": 25},
            "CreateTask": self._create_task,
            "GetTaskAttributeString": lambda request: {"value": self._task(request).name},
            "CreateAIVoltageChan": self._add_input,
            "SetChanAttributeInt32": lambda request: _attribute(request, {}),
            "CfgSampClkTiming": self._set_rate,
            "SetBufferAttributeUInt32": self._set_buffer,
            "StartTask": self._start_task,
            "StopTask": self._stop_task,
            "ClearTask": self._clear_task,
            "ReadBinaryI16": self._read,
            "ReadBinaryI32": self._read,
        }
        for family, kinds, answer in (
            ("Device", "String UInt32 Bool", self._device_attribute),
            ("Chan", "Double DoubleArray UInt32 Int32", self._channel_attribute),
            ("Timing", "Double ExDouble", self._timing_attribute),
            ("Read", "UInt32 UInt64", self._read_attribute),
        ):
            calls |= {f"Get{family}Attribute{kind}": answer for kind in kinds.split()}
        handlers = {
            name: grpc.unary_unary_rpc_method_handler(
                partial(self._answer, call, getattr(messages, f"{name}Response")),
                getattr(messages, f"{name}Request").FromString,
            )
            for name, call in calls.items()
        }
        return grpc.method_handlers_generic_handler("nidaqmx_grpc.NiDAQmx", handlers)

    def _answer(
        self, call: Callable[[Any], Reply], response: Any, request: Any, context: Any
    ) -> bytes:
        try:
            with self._changed:
                if self._is_refusing:
                    raise _LinkDown(StreamFault.REFUSE)
                reply = call(request)
        except _DaqError as error:
            code, message = error.args
            read = [("ni-samps-per-chan-read", "0")] * (call == self._read)
            context.set_trailing_metadata([("ni-error", str(code)), *read])
            context.abort(grpc.StatusCode.UNKNOWN, message)
        except _LinkDown as down:
            while StreamFault.STALL in down.args and context.is_active():
                time.sleep(0.05)
            context.abort(grpc.StatusCode.UNAVAILABLE, "The link is down.")
        if "read_array" in reply:
            reply["read_array"] = reply["read_array"].tolist()
        return response(**reply).SerializeToString()

    def _task(self, request: Any) -> _Task:
        if (task := self._tasks.get(request.task.name)) is None:
            raise _DaqError(-200088, "No such task.")
        if task.link_fault:
            raise _LinkDown(task.link_fault)
        return task

    def _create_task(self, request: Any) -> Reply:
        name = request.session_name or f"_unnamedTask<{time.perf_counter_ns():X}>"
        is_new = name not in self._tasks
        self._tasks.setdefault(name, _Task(name)).link_fault = None
        return {"task": {"name": name}, "new_session_initialized": is_new}

    def _add_input(self, request: Any) -> Reply:
        number = self._number(request.physical_channel)
        if request.max_val > RANGE_V:
            raise _DaqError(-200077, f"The widest range is {RANGE_V:g} V.")
        self._task(request).inputs.append(number)
        return {}

    def _set_rate(self, request: Any) -> Reply:
        self._task(request).asked_hz = request.rate
        return {}

    def _set_buffer(self, request: Any) -> Reply:
        self._task(request).buffer_scans = request.value
        return {}

    def _number(self, name: str) -> int:
        self._check_device(name.partition("/")[0])
        names = [each.lower() for each in self.model.inputs]
        if name.lower() not in names:
            raise _DaqError(-200170, f"No input {name}.")
        return names.index(name.lower())

    def _check_device(self, name: str) -> int:
        names = [each.lower() for each in self.model.devices]
        if name.lower() not in names:
            raise _DaqError(-200220, f"No device {name}.")
        return names.index(name.lower())

    def _device_attribute(self, request: Any) -> Reply:
        slot, model = self._check_device(request.device_name), self.model
        values = {0x631: model.product, 0x632: 0x1F00A00 + slot, 0x22CA: True}
        return _attribute(request, values | {0x298F: not model.is_multiplexed})

    def _channel_attribute(self, request: Any) -> Reply:
        bits = self.model.bits
        if request.attribute_raw == 0x50:
            return {"value_raw": _RIGHT_JUSTIFIED}
        values: dict[int, Any] = {0x17DD: RANGE_V, 0x1765: bits, 0x22DA: 16 if bits <= 16 else 32}
        values[0x1930] = self.model.coefficients(self._number(request.channel))
        return _attribute(request, values)

    def _timing_attribute(self, request: Any) -> Reply:
        task = self._task(request)
        values, slots = {0x1344: self._rate_hz(task)}, self._slots(task)
        named = getattr(request, "device_names", "")
        if self.model.is_multiplexed and (named or len(set(slots)) == 1):
            inputs = slots.count(self._check_device(named) if named else slots[0])
            values[0x1848] = self.model.convert_rate_hz(values[0x1344], inputs)
        return _attribute(request, values)

    def _read_attribute(self, request: Any) -> Reply:
        task = self._task(request)
        values = {0x217B: len(task.inputs), 0x1223: task.unread_scans, 0x1221: task.read_scans}
        return _attribute(request, values | {0x192A: self.scans})

    def _slots(self, task: _Task) -> list[int]:
        return [number // self.model.inputs_each for number in task.inputs]

    def _rate_hz(self, task: _Task) -> float:
        slots = self._slots(task)
        most_hz = self.model.most_samples_s / max(map(slots.count, slots), default=1)
        if task.asked_hz > min(most_hz, self.model.timebase_hz):
            raise _DaqError(-200081, "The rate is too high for this number of inputs.")
        return self.model.true_rate_hz(task.asked_hz)

    def _start_task(self, request: Any) -> Reply:
        task = self._task(request)
        if self._running:
            raise _DaqError(-50103, "Another task has the device.")
        rate_hz, slots = self._rate_hz(task), self._slots(task)
        skews_s = [
            slots[:place].count(slot) / self.model.convert_rate_hz(rate_hz, slots.count(slot))
            if self.model.is_multiplexed
            else 0.0
            for place, slot in enumerate(slots)
        ]
        task.unread, task.read_scans, task.has_overflowed = [], 0, False
        self._running = task
        self._start(Scan(task.inputs, 1 / rate_hz, skews_s))
        return {}

    def _stop_task(self, request: Any) -> Reply:
        if self._task(request) is self._running:
            self._running = self._scan = None
        return {}

    def _clear_task(self, request: Any) -> Reply:
        self._stop_task(request)
        del self._tasks[request.task.name]
        return {}

    def _read(self, request: Any) -> Reply:
        task, count = self._task(request), request.num_samps_per_chan
        self._changed.wait_for(
            lambda: task.unread_scans >= count or task.has_overflowed or task.link_fault,
            request.timeout if request.timeout >= 0 else None,
        )
        self._task(request)
        if task.has_overflowed:
            raise _DaqError(-200279, "Samples were overwritten before they were read.")
        if task.unread_scans < max(count, 1):
            raise _DaqError(-200284, "The samples have not been acquired yet.")
        chunks: list[NDArray[Any]] = []
        while not chunks or sum(chunk.shape[1] for chunk in chunks) < count:
            chunks.append(task.unread.pop(0))
        codes = np.concatenate(chunks, axis=1)
        task.unread.insert(0, codes[:, count:])
        task.read_scans += count
        order: Any = "F" if request.fill_mode_raw == _BY_SCAN else "C"
        return {"read_array": codes[:, :count].ravel(order), "samps_per_chan_read": count}

    def _acquire(self, volts: Samples) -> None:
        if (task := self._running) and not task.has_overflowed:
            task.unread.append(np.stack(list(map(self.model.codes, task.inputs, volts))))
            if task.unread_scans > task.buffer_scans:
                task.unread, task.has_overflowed = [], True

    def _upset(self, fault: StreamFault, delay_s: float) -> None:
        """A lost reply breaks its call, as a dropped link does."""
        for task in self._tasks.values():
            if fault is StreamFault.OVERFLOW:
                task.has_overflowed = True
            else:
                task.link_fault = fault


def _attribute(request: Any, values: Mapping[int, Any]) -> Reply:
    if request.attribute_raw not in values:
        raise _DaqError(-200452, "This device has no such property.")
    return {"value": values[request.attribute_raw]}
