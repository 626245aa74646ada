"""A program on a pseudo-console, which is Windows' kind of pseudo-terminal."""

import _winapi
import ctypes
import msvcrt
import os
import re
import subprocess
import sys
import threading
from ctypes import byref, c_size_t, c_void_p
from ctypes.wintypes import DWORD, HANDLE

import psutil

_kernel = ctypes.WinDLL("kernel32", use_last_error=True)
_EXTENDED_STARTUP, _PSEUDO_CONSOLE = 0x80000, 0x20016
#: So wide that no line is wrapped.
_COLUMNS, _ROWS = 500, 2000
#: Stands for the user's shell. It gives the program the console's streams, which Wine does not,
#: and outlives the console.
_SHELL = """
import ctypes, os, subprocess, sys, time
stay = ctypes.WINFUNCTYPE(ctypes.c_int, ctypes.c_uint)(lambda event: time.sleep(60) or 1)
ctypes.windll.kernel32.SetConsoleCtrlHandler(stay, True)
keyboard, screen = os.open("CONIN$", os.O_RDWR), os.open("CONOUT$", os.O_RDWR)
sys.exit(subprocess.call(sys.argv[1:], stdin=keyboard, stdout=screen, stderr=screen))
"""
_EVENTS = {"SIGINT": 0, "SIGBREAK": 1, "CTRL_CLOSE_EVENT": 2}


class _Startup(ctypes.Structure):
    """STARTUPINFOEXW, with names for only the fields that are set."""

    _fields_ = (
        ("size", DWORD),
        ("texts", c_void_p * 3),
        ("numbers", DWORD * 8),
        ("handles", c_void_p * 5),
        ("attributes", c_void_p),
    )


class _Started(ctypes.Structure):
    _fields_ = (("process", HANDLE), ("thread", HANDLE), ("ids", DWORD * 2))


class WindowsConsole:
    def __init__(self, command, folder):
        typed, self._keyboard = os.pipe()
        self._screen, shown = os.pipe()
        self._console, self._closing = HANDLE(), threading.Lock()
        ends = [HANDLE(msvcrt.get_osfhandle(end)) for end in (typed, shown)]
        size = DWORD(_ROWS << 16 | _COLUMNS)
        assert _kernel.CreatePseudoConsole(size, *ends, 0, byref(self._console)) == 0
        os.close(typed)
        os.close(shown)
        self._process, self._id = self._start([sys.executable, "-c", _SHELL, *command], folder)
        # The screen ends only once the console is closed.
        threading.Thread(target=lambda: (self._wait(), self._hang_up()), daemon=True).start()

    def send(self, name):
        """As a console does it: on a new thread in the program. Wine's sends only Ctrl-C."""
        routine, event = ctypes.WinDLL("kernelbase").CtrlRoutine, c_size_t(_EVENTS[name])
        program = psutil.Process(self._id).children(recursive=True)[-1]
        process = _winapi.OpenProcess(_winapi.PROCESS_ALL_ACCESS, False, program.pid)
        assert _kernel.CreateRemoteThread(HANDLE(process), None, None, routine, event, 0, None)
        _winapi.CloseHandle(process)

    def _hang_up(self):
        if self._closing.acquire(blocking=False):
            _kernel.ClosePseudoConsole(self._console)

    def close(self):
        os.close(self._screen)
        os.close(self._keyboard)
        self._hang_up()
        return self._wait()

    def read(self):
        return os.read(self._screen, 2**16)

    def as_text(self, shown):
        """A console draws spaces by moving the cursor."""
        text = shown.decode(errors="replace")
        text = re.sub(r"\x1b\[(\d*)C", lambda by: " " * int(by[1] or 1), text)
        return re.sub(r"\x1b\[[\d;?]*[A-Za-z]|\x1b\].*?\a", "", text)

    def type(self, line):
        os.write(self._keyboard, f"{line}\r".encode())

    def _wait(self):
        _winapi.WaitForSingleObject(self._process, _winapi.INFINITE)
        return _winapi.GetExitCodeProcess(self._process)

    def _start(self, command, folder):
        """`subprocess` cannot name a console."""
        size = c_size_t()
        _kernel.InitializeProcThreadAttributeList(None, 1, 0, byref(size))
        attributes = ctypes.create_string_buffer(size.value)
        assert _kernel.InitializeProcThreadAttributeList(attributes, 1, 0, byref(size))
        console = (c_size_t(_PSEUDO_CONSOLE), self._console, c_size_t(ctypes.sizeof(HANDLE)))
        assert _kernel.UpdateProcThreadAttribute(attributes, 0, *console, None, None)
        startup = _Startup(size=ctypes.sizeof(_Startup), attributes=ctypes.addressof(attributes))
        line, started = ctypes.create_unicode_buffer(subprocess.list2cmdline(command)), _Started()
        options = (None, None, False, _EXTENDED_STARTUP, None, str(folder))
        if not _kernel.CreateProcessW(None, line, *options, byref(startup), byref(started)):
            raise ctypes.WinError(ctypes.get_last_error())
        return started.process, started.ids[0]
